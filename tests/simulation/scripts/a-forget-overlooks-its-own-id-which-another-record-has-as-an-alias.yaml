found: law1-copy-left in seed 3654
shape: reference
faults: [alias_copies]
ops:
  - {n: 8, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: pear, aliases: [home]}]}
  - {n: 9, kind: forget, who: alice/a1/s2, name: home}
  - {n: 11, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: pear, aliases: [home]}]}
  - {n: 12, kind: forget, who: alice/a1/s2, name: home}
strikes:
  - {op: 12, fault: stale_index, record: home, seconds: 8}
