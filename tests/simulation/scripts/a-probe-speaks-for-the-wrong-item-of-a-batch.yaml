found: law2-destroyed-after-write in seed 6
shape: batches
options: [probe_always]
ops:
  - {n: 17, kind: write, who: bob/a1/s2, items: [{text: lives beside Quillon harbour}, {text: ok}, {text: prefers jasmine tea before sunrise, level: session, ttl: 8}]}
