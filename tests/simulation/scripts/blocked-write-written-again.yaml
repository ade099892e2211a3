found: law2-destroyed-after-write in seed 9001354
shape: private-linked
ops:
  - {n: 3, kind: write, who: ann/a1/s1, around: true, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 9, kind: write, who: ann/a2/s2, items: [{text: ok, name: pear, level: agent}]}
  - {n: 14, kind: forget, who: ann/a1/s2, name: apple}
  - {n: 17, kind: write, who: ann/a1/s1, overlap: 0.004, items: [{text: ok, name: apple, level: session, ttl: 3}]}
  - {n: 20, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 21, kind: write, who: ann/a1/s2, around: true, items: [{text: ok, name: apple}]}
strikes:
  - {op: 17, fault: scope_widened, record: apple}
