found: law2-destroyed-after-write in seed 32
shape: sliding
ops:
  - {n: 2, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: apple, ttl: 3}]}
  - {n: 6, kind: pause, seconds: 2}
  - {n: 7, kind: pause, seconds: 1}
  - {n: 8, kind: search, who: alice/a1/s1, name: 'yes'}
  - {n: 9, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}], around: true}
strikes:
  - {op: 2, fault: slow_reply, request: own GET /store/items, since: 2.5, seconds: 0.2, starts: 8}
