found: law2-destroyed-after-update in seed 6002033
shape: linked
options: [exclusive]
ops:
  - {n: 6, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 25, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 28, kind: write, who: alice/a2/s1, items: [{text: 'yes', name: apple}]}
  - {n: 29, kind: update, who: alice/a2/s1, name: apple, items: [{text: lives beside Quillon harbour}]}
strikes:
  - {op: 6, fault: applied_late, request: own GET /v1/memories/apple/meta, seconds: 1.2}
  - {op: 25, fault: applied_late, request: own POST /v1/search, seconds: 0.5}
  - {op: 28, fault: applied_late, request: sent POST /v1/memories, seconds: 0.5}
