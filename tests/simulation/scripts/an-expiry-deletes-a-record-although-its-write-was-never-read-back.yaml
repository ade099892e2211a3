found: law2-destroyed-after-write in seed 3000474
shape: queued
ops:
  - {n: 15, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: apple, level: session, ttl: 3}]}
  - {n: 26, kind: write, who: bob/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: apple, ttl: 3}]}
  - {n: 68, kind: write, who: bob/a2/s1, items: [{text: lives beside Quillon harbour, name: apple}], around: true}
