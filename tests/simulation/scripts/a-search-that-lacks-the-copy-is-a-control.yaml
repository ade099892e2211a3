found: law1-copy-left in seed 7001624
shape: reference
faults: [alias_copies]
ops:
  - {n: 9, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, aliases: [home]}]}
  - {n: 12, kind: forget, who: alice/a2/s1, name: home}
  - {n: 18, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, aliases: [home]}]}
  - {n: 24, kind: forget, who: alice/a2/s1, name: pear}
strikes:
  - {op: 12, fault: cursor_slips}
  - {op: 12, fault: stale_index, record: home, seconds: 30}
  - {op: 24, fault: cursor_slips}
