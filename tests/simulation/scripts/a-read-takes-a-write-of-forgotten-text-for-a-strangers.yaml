found: promotion-served in seed 3401292
shape: batches
timings: 12
ops:
  - {n: 58, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour}]}
  - {n: 59, kind: forget, who: alice/a2/s1, name: m58a}
  - {n: 62, kind: write, who: alice/a1/s1, items: [{text: "yes", level: session, ttl: 3}, {text: lives beside Quillon harbour, level: session, ttl: 3}]}
  - {n: 63, kind: list, who: alice/a2/s1}
  - {n: 70, kind: search, who: alice/a1/s2, name: lives beside Quillon harbour}
strikes:
  - {op: 62, fault: scope_widened, record: m62b}
  - {op: 62, request: sent POST, starts: 63}
