found: law1-bulk-left in seed 6919
shape: unstamped
timings: 12
ops:
  - {n: 2, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 4, kind: forget, who: alice/a2/s1, name: apple}
  - {n: 7, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: apple}], overlap: 0.05}
  - {n: 8, kind: write, who: alice/a2/s1, items: [{text: 'yes', name: apple}], overlap: 0.004}
  - {n: 9, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: pear}]}
  - {n: 10, kind: erase_all, who: alice/a2/s1}
strikes:
  - {op: 4, fault: check_raises, request: own GET /store/items}
  - {op: 8, fault: stale_index, record: alice.notes/apple, seconds: 8}
