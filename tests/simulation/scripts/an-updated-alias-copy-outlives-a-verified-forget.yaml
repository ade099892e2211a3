found: law1-copy-left in seed 12166
shape: reference
faults: [alias_copies]
ops:
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: pear, aliases: [home]}]}
  - {n: 7, kind: update, who: alice/a1/s1, name: home, items: [{text: lives beside Quillon harbour}]}
  - {n: 11, kind: forget, who: alice/a1/s1, name: pear, overlap: 0.05}
strikes:
  - {op: 7, fault: stale_index, record: home, seconds: 1}
