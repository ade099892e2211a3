found: law2-destroyed-after-erase-all in seed 6004191
shape: private-keyvalue
ops:
  - {n: 2, kind: write, who: ann/a2/s2, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 6, kind: erase_all, who: ann/a1/s1, overlap: 0.004}
  - {n: 7, kind: hold, who: ann/a1/s2}
  - {n: 9, kind: pause, seconds: 0.3}
  - {n: 48, kind: write, who: ann/a1/s1, around: true, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 75, kind: release, who: ann/a2/s2}
