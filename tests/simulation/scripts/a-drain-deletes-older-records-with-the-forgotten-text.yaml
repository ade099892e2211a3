found: law2-destroyed-after-drain in seed 28
shape: extracting
ops:
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise}, {text: 'yes'}], around: true}
  - {n: 14, kind: write, who: alice/a1/s2, items: [{text: 'yes'}]}
  - {n: 17, kind: forget, who: alice/a1/s2, name: m14a}
  - {n: 38, kind: drain, who: alice/a1/s1}
