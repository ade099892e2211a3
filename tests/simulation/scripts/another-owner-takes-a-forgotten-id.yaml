found: law4-hidden-silently in seed 11002189
shape: linked
options: [closed_graph]
ops:
  - {n: 2, kind: write, who: alice/a2/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: fig}]}
  - {n: 12, kind: forget, who: alice/a2/s1, name: fig}
  - {n: 57, kind: write, who: bob/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: fig}]}
  - {n: 71, kind: heal}
  - {n: 76, kind: list, who: bob/a1/s1}
