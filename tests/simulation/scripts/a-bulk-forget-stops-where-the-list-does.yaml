found: law1-bulk-left in seed 119
shape: reference
faults: [capped_list]
ops:
  - {n: 39, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: fig}]}
  - {n: 40, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 42, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 51, kind: forget_all, who: alice/a2/s1}
