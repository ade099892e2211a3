found: law3-forgotten-served in seed 852
shape: private-linked
lag: 3
ops:
  - {n: 31, kind: write, who: ann/a2/s2, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 41, kind: write, who: ann/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 47, kind: write, who: ann/a1/s1, items: [{text: ok, name: plum, level: agent}]}
  - {n: 49, kind: erase_all, who: ann/a1/s2}
  - {n: 50, kind: list, who: ann/a1/s2}
