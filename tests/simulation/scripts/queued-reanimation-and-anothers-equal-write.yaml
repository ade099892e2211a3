found: law2-destroyed-after-write in seed 26005932
shape: queued
options: [strict]
ops:
  - {n: 10, kind: forget, who: alice/a1/s1, name: plum, overlap: 0}
  - {n: 11, kind: write, who: alice/a2/s1, overlap: 0.015, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 12, kind: write, who: alice/a2/s2, overlap: 0.15, items: [{text: lives beside Quillon harbour, name: pear, level: session, ttl: 3}]}
  - {n: 13, kind: write, who: alice/a2/s2, overlap: 0, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 14, kind: drain, who: alice/a1/s1, overlap: 0.05}
  - {n: 17, kind: write, who: alice/a1/s1, around: true, items: [{text: lives beside Quillon harbour, name: apple}]}
