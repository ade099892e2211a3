found: law2-destroyed-when-back in seed 29000479
shape: private-keyvalue
ops:
  - {n: 50, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: Apple}]}
  - {n: 53, kind: hold, who: ann/a1/s2, items: [{text: 'yes'}]}
  - {n: 57, kind: forget, who: ann/a1/s2, name: Apple}
  - {n: 58, kind: erase_all, who: ann/a1/s2}
  - {n: 59, kind: write, who: ann/a2/s1, items: [{text: lives beside Quillon harbour, name: Apple}]}
  - {n: 61, kind: forget, who: ann/a2/s1, name: Apple}
  - {n: 62, kind: release, who: ann/a2/s1}
strikes:
  - {op: 61, fault: resurrection, record: ann.notes/Apple, seconds: 0.5}
