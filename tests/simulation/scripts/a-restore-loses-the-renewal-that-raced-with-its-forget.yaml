found: law2-destroyed-after-restore in seed 900112
shape: sliding
ops:
  - {n: 15, kind: write, who: alice/a2/s2, items: [{text: ok, name: apple, ttl: 3}]}
  - {n: 16, kind: pause, seconds: 2}
  - {n: 19, kind: forget, who: alice/a2/s2, name: apple}
  - {n: 20, kind: search, who: alice/a2/s2, name: yes lives beside Quillon harbour ok prefers jasmine tea before sunrise, renews: true}
  - {n: 21, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: Apple}]}
  - {n: 22, kind: list, who: bob/a2/s2, seconds: 0.4}
  - {n: 23, kind: restore, who: alice/a2/s2, name: apple}
strikes:
  - {op: 19, request: own POST /store/items/search, starts: 20}
  - {op: 19, request: own GET /store/items, after: sent DELETE /store/items, starts: 21}
