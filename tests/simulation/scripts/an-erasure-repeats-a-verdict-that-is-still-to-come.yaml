found: law4-pending-for-ever in seed 122
shape: private-linked
lag: 1.0
ops:
  - {n: 16, kind: write, who: ann/a1/s1, items: [{text: ok, name: lime}]}
  - {n: 19, kind: erase_all, who: ann/a2/s1}
  - {n: 22, kind: get, who: ann/a1/s1, name: lime}
  - {n: 23, kind: erase_all, who: ann/a2/s1}
strikes:
  - {op: 19, fault: resurrection, record: lime, seconds: 0.5}
