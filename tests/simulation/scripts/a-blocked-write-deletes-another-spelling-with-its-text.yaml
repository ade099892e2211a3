found: law2-destroyed-after-write in seed 3200260
shape: reference
faults: [case_sensitive]
ops:
  - {n: 27, kind: write, who: alice/a1/s2, items: [{text: ok, name: apple}]}
  - {n: 34, kind: write, who: alice/a2/s1, items: [{text: ok, name: Apple, ttl: 3}]}
strikes:
  - {op: 34, fault: scope_widened}
