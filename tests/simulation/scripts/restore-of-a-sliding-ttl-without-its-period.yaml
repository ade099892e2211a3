found: law2-destroyed-on-a-sliding-ttl in seed 16003319
shape: unstamped
ops:
  - {n: 26, kind: write, who: alice/a2/s1, items: [{text: 'yes', name: fig}]}
  - {n: 42, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: fig, ttl: 8}]}
  - {n: 43, kind: forget, who: alice/a2/s1, name: fig}
  - {n: 61, kind: write, who: alice/a1/s1, around: true, items: [{text: 'yes', name: fig}]}
  - {n: 67, kind: forget, who: alice/a2/s2, name: fig}
  - {n: 69, kind: restore, who: alice/a2/s2, name: fig}
