found: law3-older-text-served in seed 20
shape: reference
ops:
  - {n: 0, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear}], around: true}
  - {n: 5, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear, aliases: [home]}]}
  - {n: 6, kind: forget, who: alice/a1/s1, name: home}
  - {n: 7, kind: search, who: alice/a1/s2, name: ok}
strikes:
  - {op: 5, fault: stale_index, record: pear, seconds: 30}
