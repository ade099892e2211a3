found: law2-destroyed-after-write in seed 10002551
shape: private-extracting
faults: [crash]
ops:
  - {n: 21, kind: write, who: ann/a2/s1, around: true, overlap: 0, items: [{text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 32, kind: crash, who: ann/a1/s1, seconds: 6, fuse: 9}
  - {n: 33, kind: write, who: ann/a1/s1, items: [{text: prefers jasmine tea before sunrise, ttl: 3}, {text: lives beside Quillon harbour, ttl: 3}]}
