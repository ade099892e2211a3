found: law2-destroyed-after-forget in seed 22
shape: keyvalue
ops:
  - {n: 34, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 35, kind: forget, who: alice/a2/s2, name: apple}
  - {n: 49, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}], around: true}
