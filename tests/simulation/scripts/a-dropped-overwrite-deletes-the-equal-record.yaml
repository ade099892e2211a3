found: law2-destroyed-after-write in seed 7003374
shape: reference
ops:
  - {n: 19, kind: write, who: alice/a2/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: fig}]}
  - {n: 21, kind: update, who: alice/a2/s2, name: fig, around: true, items: [{text: 'yes'}]}
  - {n: 23, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: fig, level: agent}]}
strikes:
  - {op: 23, fault: dropped_overwrite, record: fig}
