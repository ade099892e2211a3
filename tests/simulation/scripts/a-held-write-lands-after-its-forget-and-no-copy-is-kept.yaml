found: held-copy-lost in seed 204
shape: private-keyvalue
ops:
  - {n: 48, kind: hold, who: anna/a1/s1}
  - {n: 54, kind: write, who: anna/a2/s2, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 64, kind: forget, who: anna/a2/s1, name: apple}
  - {n: 68, kind: heal}
  - {n: 78, kind: find, who: anna/a2/s2}
strikes:
  - {op: 54, fault: applied_late, request: sent PUT /store/items, seconds: 6}
