found: law2-destroyed-unlisted-after-erase-all in seed 10002579
shape: private-extracting
faults: [capped_list]
ops:
  - {n: 3, kind: write, who: ann/a2/s1, around: true, items: [{text: ok}, {text: 'yes'}]}
  - {n: 13, kind: write, who: ann/a2/s1, items: [{text: ok}]}
  - {n: 33, kind: erase_all, who: ann/a1/s2, overlap: 0.015}
  - {n: 35, kind: hold, who: ann/a1/s1}
  - {n: 37, kind: write, who: ann/a1/s2, around: true, overlap: 0.15, items: [{text: 'yes', level: agent}]}
  - {n: 76, kind: release, who: ann/a2/s2}
