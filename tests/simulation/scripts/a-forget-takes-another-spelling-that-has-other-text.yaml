found: law2-destroyed-after-forget in seed 163
shape: reference
faults: [case_sensitive]
ops:
  - {n: 16, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 18, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: Apple}]}
  - {n: 20, kind: forget, who: alice/a2/s1, name: apple}
