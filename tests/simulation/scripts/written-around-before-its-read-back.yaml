found: law2-destroyed-after-write in seed 14001848
shape: reference
ops:
  - {n: 12, kind: write, who: alice/a1/s1, overlap: 0.004, items: [{text: prefers jasmine tea before sunrise, name: pear, ttl: 3}]}
  - {n: 14, kind: write, who: alice/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: pear}]}
