found: bystander-hidden in seed 225
shape: keyvalue
options: [strict]
ops:
  - {n: 55, kind: write, who: bob/a1/s1, items: [{text: ok, name: Apple}], around: true}
  - {n: 60, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 61, kind: forget, who: bob/a1/s1, name: Apple}
  - {n: 62, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple}], around: true}
  - {n: 64, kind: get, who: bob/a1/s1, name: Apple}
strikes:
  - {op: 60, fault: dropped_overwrite, record: bob.notes/Apple}
