found: law2-destroyed-after-write in seed 3300248
shape: reference
lag: 2
ops:
  - {n: 17, kind: write, who: alice/a1/s2, items: [{text: "yes", name: apple, level: agent}]}
  - {n: 18, kind: write, who: alice/a1/s2, items: [{text: "yes", name: apple}], around: true}
strikes:
  - {op: 17, request: own GET /v1/memories/apple, since: 0.7, starts: 18}
