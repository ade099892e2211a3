found: law2-destroyed-after-write in seed 13003720
shape: prefixed
options: [strict]
ops:
  - {n: 4, kind: write, who: bob/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 10, kind: write, who: bob/a2/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 36, kind: forget, who: bob/a1/s1, name: Apple}
  - {n: 37, kind: write, who: bob/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
strikes:
  - {op: 37, fault: dropped_overwrite, record: bob.notes/apple}
