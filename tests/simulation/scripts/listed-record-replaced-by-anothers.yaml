found: law1-bulk-left in seed 12003216
shape: queued
ops:
  - {n: 0, kind: write, who: alice/a1/s2, around: true, items: [{text: ok, name: fig}]}
  - {n: 2, kind: write, who: alice/a1/s1, around: true, items: [{text: ok, name: plum}]}
  - {n: 4, kind: write, who: alice/a2/s1, around: true, items: [{text: 'yes', name: apple}]}
  - {n: 6, kind: pause, seconds: 4}
  - {n: 8, kind: write, who: bob/a2/s2, items: [{text: 'yes', name: fig, level: session, ttl: 8}]}
  - {n: 9, kind: forget_all, who: alice/a1/s1}
strikes:
  - {op: 0, fault: scope_widened, record: fig}
  - {op: 8, fault: stale_index, record: fig, seconds: 1}
