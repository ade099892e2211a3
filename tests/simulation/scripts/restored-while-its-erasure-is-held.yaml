found: law2-destroyed-after-erase in seed 9003775
shape: private-keyvalue
ops:
  - {n: 2, kind: write, who: ann/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 24, kind: forget, who: ann/a1/s1, name: apple}
  - {n: 27, kind: erase, who: ann/a1/s1, name: apple, overlap: 0.05}
  - {n: 28, kind: hold, who: ann/a1/s1}
  - {n: 34, kind: write, who: anna/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: pear}]}
  - {n: 35, kind: restore, who: ann/a2/s1, name: apple}
  - {n: 57, kind: release, who: ann/a1/s1}
