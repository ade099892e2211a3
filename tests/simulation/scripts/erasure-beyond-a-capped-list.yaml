found: law2-destroyed-unlisted-after-erase-all in seed 9003539
shape: private-extracting
faults: [capped_list]
ops:
  - {n: 2, kind: write, who: ann/a1/s1, around: true, items: [{text: 'yes', level: agent}, {text: ok, level: agent}]}
  - {n: 24, kind: write, who: ann/a1/s2, items: [{text: 'yes'}]}
  - {n: 30, kind: erase_all, who: ann/a1/s2, overlap: 0.05}
  - {n: 32, kind: hold, who: ann/a1/s1}
  - {n: 77, kind: release, who: ann/a2/s2}
