found: law1-overwrite-dropped in seed 17
shape: reference
ops:
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: plum, level: session, ttl: 8}]}
  - {n: 14, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: plum, level: agent}]}
strikes:
  - {op: 14, fault: dropped_overwrite, record: plum}
