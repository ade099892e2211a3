found: held-destroyed in seed 16001032
shape: private-linked
lag: 3
ops:
  - {n: 11, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour, name: lime}]}
  - {n: 25, kind: forget_all, who: ann/a2/s1}
  - {n: 26, kind: hold, who: ann/a2/s1}
  - {n: 34, kind: forget_all, who: ann/a1/s2}
  - {n: 38, kind: restore, who: ann/a1/s1, name: lime}
