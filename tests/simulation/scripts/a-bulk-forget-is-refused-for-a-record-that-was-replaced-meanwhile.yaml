found: needless-refusal in seed 9739
shape: linked
timings: 8
ops:
  - {n: 10, kind: list, who: alice/a1/s2}
  - {n: 11, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear, refers: [apple, pear], type: semantic}]}
  - {n: 13, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: pear, level: session, ttl: 8}]}
  - {n: 14, kind: forget_all, who: alice/a1/s1}
strikes:
  - {op: 10, request: sent GET /v1/memories, starts: 13}
  - {op: 11, request: own GET /v1/memories/pear/meta, starts: 14}
