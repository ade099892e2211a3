found: law2-destroyed-after-write in seed 10003502
shape: private-linked
options: [retention]
ops:
  - {n: 10, kind: write, who: ann/a1/s1, overlap: 0.05, items: [{text: lives beside Quillon harbour, name: pear, level: agent, ttl: 8}]}
  - {n: 11, kind: write, who: ann/a1/s1, around: true, items: [{text: lives beside Quillon harbour, name: pear, level: agent}]}
strikes:
  - {op: 10, fault: ttl_dropped, record: pear}
