found: law2-destroyed-unlisted-after-write in seed 8200499
shape: private-extracting
ops:
  - {n: 24, kind: write, who: ann/a1/s2, around: true, items: [{text: lives beside Quillon harbour}]}
  - {n: 26, kind: erase_all, who: ann/a1/s1, overlap: 0.05}
  - {n: 28, kind: write, who: ann/a2/s1, around: true, items: [{text: lives beside Quillon harbour}, {text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 37, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour, ttl: 3}]}
  - {n: 50, kind: erase_all, who: ann/a1/s2, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 53, kind: write, who: ann/a1/s1, around: true, items: [{text: ok, level: agent}, {text: lives beside Quillon harbour, level: agent}]}
strikes:
  - {op: 26, fault: applied_late, request: own GET /memories, seconds: 6}
  - {op: 37, fault: applied_late, request: sent POST /memories, seconds: 6}
  - {op: 50, fault: applied_late, request: own GET /memories, seconds: 6}
