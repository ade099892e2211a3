found: law2-destroyed-unlisted-after-erase-all in seed 3000017
shape: private-extracting
faults: [capped_list]
ops:
  - {n: 6, kind: write, who: ann/a1/s1, items: [{text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 10, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour, level: agent}, {text: 'yes'}]}
  - {n: 11, kind: erase_all, who: ann/a1/s2}
