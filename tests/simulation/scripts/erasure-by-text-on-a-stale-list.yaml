found: law1-bulk-left in seed 17004131
shape: private-keyvalue
ops:
  - {n: 7, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 9, kind: write, who: ann/a1/s1, items: [{text: 'yes', name: fig}]}
  - {n: 19, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: fig}]}
  - {n: 21, kind: erase_all, who: ann/a1/s1, items: [{text: lives beside Quillon harbour}]}
strikes:
  - {op: 19, fault: stale_index, record: ann.notes/fig, seconds: 8}
