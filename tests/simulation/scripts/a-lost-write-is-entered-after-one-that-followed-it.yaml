found: law2-destroyed-after-write in seed 2408
shape: sliding
options: [strict]
ops:
  - {n: 5, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: fig, ttl: 3}]}
  - {n: 10, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: fig}]}
strikes:
  - {op: 5, fault: crash_before, request: own POST /store/items/search, starts: 10}
  - {op: 5, fault: applied_late, request: sent PUT /store/items, seconds: 3}
