found: law2-destroyed-after-write in seed 8101007
shape: reference
faults: [case_sensitive]
options: [exclusive]
ops:
  - {n: 19, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 22, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: Apple, level: session, ttl: 8}]}
strikes:
  - {op: 22, fault: ttl_dropped, record: Apple}
