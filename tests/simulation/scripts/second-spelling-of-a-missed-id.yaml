found: law1-bulk-left in seed 15003394
shape: reference
faults: [case_sensitive]
ops:
  - {n: 22, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: apple, level: agent}]}
  - {n: 49, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: fig}]}
  - {n: 57, kind: write, who: alice/a1/s1, items: [{text: ok, name: Apple, level: session, ttl: 3}]}
  - {n: 58, kind: pause, seconds: 2}
  - {n: 67, kind: erase_all, who: alice/a2/s1}
strikes:
  - {op: 49, fault: throttled, request: own GET /v1/memories/fig/meta}
  - {op: 49, fault: throttled, request: own GET /v1/memories/fig, since: 0.79}
  - {op: 67, fault: throttled, request: own GET /v1/memories/fig/meta}
  - {op: 67, fault: throttled, request: own GET /v1/memories/Apple/meta}
  - {op: 67, fault: throttled, request: own GET /v1/memories, since: 0.87}
