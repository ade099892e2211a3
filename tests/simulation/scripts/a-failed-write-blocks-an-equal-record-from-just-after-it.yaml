found: law2-destroyed-after-write in seed 35001199
shape: linked
timings: 12
ops:
  - {n: 44, kind: write, who: alice/a1/s2, items: [{text: ok, name: apple, level: session, ttl: 3}]}
  - {n: 45, kind: write, who: alice/a1/s2, around: true, items: [{text: ok, name: apple}]}
strikes:
  - {op: 44, fault: vendor_down, request: sent POST /v1/memories}
  - {op: 44, fault: slow_request, request: own GET /v1/memories/apple/meta, seconds: 0.1}
