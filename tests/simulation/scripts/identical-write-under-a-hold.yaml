found: law2-destroyed-after-erase-all in seed 15004750
shape: private-linked
ops:
  - {n: 18, kind: write, who: ann/a2/s2, items: [{text: 'yes', name: plum}]}
  - {n: 35, kind: erase_all, who: ann/a1/s1, overlap: 0.05}
  - {n: 36, kind: hold, who: ann/a2/s2}
  - {n: 39, kind: pause, seconds: 0.3}
  - {n: 59, kind: write, who: ann/a1/s1, around: true, items: [{text: 'yes', name: plum}]}
  - {n: 78, kind: release, who: ann/a2/s2}
