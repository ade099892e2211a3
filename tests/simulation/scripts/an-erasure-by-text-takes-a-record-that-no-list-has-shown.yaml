found: law2-destroyed-unlisted-after-erase-all in seed 4000331
shape: private-extracting
faults: [capped_list]
ops:
  - {n: 15, kind: write, who: ann/a2/s2, items: [{text: ok}, {text: lives beside Quillon harbour}]}
  - {n: 16, kind: write, who: ann/a2/s2, items: [{text: 'yes'}]}
  - {n: 29, kind: erase_all, who: ann/a1/s1, items: [{text: 'yes'}]}
