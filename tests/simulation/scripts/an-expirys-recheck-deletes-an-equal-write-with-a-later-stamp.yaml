found: law2-destroyed-after-write in seed 901036
shape: sliding
options: [probe_always]
ops:
  - {n: 14, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: Apple, ttl: 3}]}
  - {n: 18, kind: pause, seconds: 5}
  - {n: 35, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: Apple}], around: true}
strikes:
  - {op: 14, fault: throttled, request: own POST /store/items/search, times: 8}
