found: law3-forgotten-served in seed 11001562
shape: private-linked
options: [probe_always]
ops:
  - {n: 8, kind: write, who: ann/a1/s1, items: [{text: ok, name: fig, level: session, ttl: 8, type: semantic}]}
  - {n: 21, kind: get, who: ann/a1/s1, name: fig}
  - {n: 23, kind: pause, seconds: 2}
  - {n: 30, kind: write, who: ann/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: fig}]}
  - {n: 45, kind: pause, seconds: 2}
  - {n: 47, kind: forget, who: ann/a2/s1, name: fig}
  - {n: 71, kind: heal}
  - {n: 72, kind: list, who: ann/a1/s1}
strikes:
  - {op: 8, fault: applied_late, request: own GET /v1/memories/fig, seconds: 0.5}
  - {op: 8, fault: applied_late, request: own POST /v1/search, since: 0.82, seconds: 3}
  - {op: 21, fault: applied_late, request: sent GET /v1/memories/fig, seconds: 0.5}
  - {op: 30, fault: applied_late, request: sent POST /v1/memories, seconds: 6}
  - {op: 30, fault: applied_late, request: own GET /v1/memories/fig, since: 0.82, seconds: 6}
  - {op: 30, fault: applied_late, request: own GET /v1/memories/fig/meta, since: 1.91, seconds: 1.2}
