found: law2-destroyed-after-forget in seed 2
shape: prefixed
ops:
  - {n: 25, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 33, kind: forget, who: alice/a2/s2, name: Apple}
  - {n: 34, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
