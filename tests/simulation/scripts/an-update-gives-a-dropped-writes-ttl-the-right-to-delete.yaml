found: law2-destroyed-after-update in seed 8101110
shape: reference
ops:
  - {n: 51, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: apple, level: agent}]}
  - {n: 53, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: apple, ttl: 8}]}
  - {n: 67, kind: update, who: alice/a2/s2, name: apple, items: [{text: lives beside Quillon harbour}]}
strikes:
  - {op: 53, fault: dropped_overwrite, record: apple}
