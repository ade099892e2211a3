found: law1-bulk-left in seed 9002346
shape: sliding
ops:
  - {n: 0, kind: write, who: alice/a1/s2, around: true, items: [{text: 'yes', name: fig}]}
  - {n: 42, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 54, kind: erase_all, who: alice/a2/s1}
  - {n: 56, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: fig}]}
strikes:
  - {op: 54, fault: slow_request, request: own POST /store/items/search, after: own POST /store/items/search, seconds: 1, starts: 56}
  - {op: 56, fault: dropped_overwrite, record: alice.notes/fig}
