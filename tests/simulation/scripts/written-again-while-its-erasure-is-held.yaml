found: law2-destroyed-after-erase-all in seed 10003151
shape: private-keyvalue
ops:
  - {n: 20, kind: write, who: ann/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 21, kind: forget, who: ann/a1/s1, name: apple}
  - {n: 22, kind: erase_all, who: ann/a1/s1, overlap: 0, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 23, kind: forget, who: ann/a2/s1, name: Apple}
  - {n: 24, kind: hold, who: ann/a1/s1}
  - {n: 59, kind: write, who: ann/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 60, kind: search, who: ann/a2/s2, name: prefers jasmine tea before sunrise}
  - {n: 68, kind: release, who: ann/a2/s2}
