found: law2-destroyed-after-erase-all in seed 9100463
shape: private-extracting
ops:
  - {n: 6, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour}]}
  - {n: 10, kind: erase_all, who: ann/a1/s1, overlap: 0.004}
  - {n: 58, kind: hold, who: ann/a2/s1, overlap: 0.15}
  - {n: 61, kind: update, who: ann/a1/s1, name: m6a, items: [{text: lives beside Quillon harbour}]}
  - {n: 72, kind: release, who: ann/a2/s2}
