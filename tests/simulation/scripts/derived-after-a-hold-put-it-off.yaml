found: law2-destroyed-after-forget in seed 10001906
shape: private-linked
ops:
  - {n: 12, kind: hold, who: anna/a2/s2}
  - {n: 34, kind: write, who: anna/a1/s2, items: [{text: ok, name: lime}]}
  - {n: 35, kind: write, who: anna/a1/s2, items: [{text: ok, name: lime}]}
  - {n: 36, kind: pause, seconds: 6}
  - {n: 37, kind: write, who: anna/a1/s2, items: [{text: lives beside Quillon harbour, name: pear, refers: [lime]}]}
  - {n: 39, kind: forget, who: anna/a1/s2, name: lime}
  - {n: 40, kind: forget, who: anna/a1/s2, name: lime}
  - {n: 41, kind: forget, who: anna/a1/s2, name: lime, mode: erase}
  - {n: 62, kind: write, who: anna/a1/s1, items: [{text: lives beside Quillon harbour, name: apple, refers: [pear]}]}
  - {n: 77, kind: release, who: anna/a2/s2}
strikes:
  - {op: 12, fault: lost_reply, request: own GET /v1/memories}
  - {op: 35, fault: lost_reply, request: sent POST /v1/memories}
  - {op: 35, fault: slow_reply, request: own GET /v1/memories/lime/meta, seconds: 0.4}
  - {op: 35, fault: lost_reply, request: own GET /v1/memories/lime/meta, since: 2.2}
  - {op: 39, fault: slow_request, request: own GET /v1/memories/lime, seconds: 0.4}
  - {op: 39, fault: lost_reply, request: own GET /v1/memories/lime, since: 0.35}
  - {op: 39, fault: slow_reply, request: own GET /v1/memories/lime, since: 0.44, seconds: 0.4}
  - {op: 39, fault: slow_reply, request: own GET /v1/memories/lime, since: 1.86, seconds: 0.4}
  - {op: 40, fault: lost_reply, request: own POST /v1/search, since: 0.26}
  - {op: 40, fault: slow_reply, request: own PATCH /v1/memories/lime, since: 0.3, seconds: 0.4}
  - {op: 40, fault: lost_reply, request: own POST /v1/search, since: 0.7}
  - {op: 40, fault: lost_reply, request: own GET /v1/memories/lime, since: 0.73}
  - {op: 40, fault: slow_request, request: own POST /v1/search, since: 0.77, seconds: 0.4}
  - {op: 40, fault: slow_reply, request: own GET /v1/memories, since: 1.2, seconds: 0.4}
  - {op: 40, fault: lost_reply, request: own GET /v1/memories, since: 1.73}
  - {op: 40, fault: slow_request, request: own GET /v1/memories/lime, since: 2.77, seconds: 0.4}
  - {op: 41, fault: lost_reply, request: own POST /v1/search, since: 0.34}
  - {op: 41, fault: slow_reply, request: own POST /v1/search, since: 0.37, seconds: 0.4}
