found: law2-destroyed-after-write in seed 14000670
shape: private-linked
faults: [crash]
ops:
  - {n: 36, kind: write, who: ann/a1/s1, overlap: 0.015, items: [{text: ok, name: apple, level: agent}]}
  - {n: 38, kind: crash, who: ann/a1/s1, seconds: 1, fuse: 7}
  - {n: 39, kind: write, who: ann/a1/s1, around: true, items: [{text: ok, name: apple}]}
  - {n: 40, kind: write, who: ann/a1/s1, items: [{text: ok, name: lime, level: session, ttl: 3}]}
