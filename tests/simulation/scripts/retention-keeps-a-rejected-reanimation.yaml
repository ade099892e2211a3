found: too-old-kept in seed 10105
shape: private-keyvalue
options: [retention, strict]
ops:
  - {n: 35, kind: write, who: ann/a1/s2, items: [{text: ok, name: apple}]}
  - {n: 36, kind: forget, who: ann/a1/s2, name: apple}
  - {n: 52, kind: write, who: ann/a2/s1, items: [{text: ok, name: apple}], around: true}
  - {n: 69, kind: pause, seconds: 90}
