found: law2-destroyed-after-forget in seed 13001924
shape: private-linked
ops:
  - {n: 38, kind: write, who: ann/a1/s1, items: [{text: ok, name: lime, refers: [apple]}]}
  - {n: 41, kind: write, who: ann/a1/s1, items: [{text: ok, name: lime, level: session, ttl: 3}]}
  - {n: 43, kind: forget, who: ann/a1/s1, name: apple, mode: erase}
  - {n: 50, kind: write, who: ann/a1/s2, around: true, items: [{text: ok, name: lime}]}
strikes:
  - {op: 41, fault: vendor_down, request: sent POST /v1/memories}
  - {op: 43, fault: vendor_down, request: own GET /v1/memories/apple/meta}
  - {op: 43, fault: vendor_down, request: own POST /v1/search}
  - {op: 43, fault: vendor_down, request: own GET /v1/memories/lime}
  - {op: 43, fault: vendor_down, request: own GET /v1/memories/lime, since: 0.25}
