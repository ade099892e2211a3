found: law1-bulk-left in seed 7004914
shape: reference
ops:
  - {n: 3, kind: write, who: alice/a2/s1, around: true, items: [{text: 'yes', name: pear}]}
  - {n: 4, kind: write, who: alice/a1/s1, around: true, items: [{text: ok, name: fig, level: agent}]}
  - {n: 13, kind: erase_all, who: alice/a1/s1, overlap: 0.05}
  - {n: 15, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear}]}
strikes:
  - {op: 15, fault: dropped_overwrite, record: pear}
