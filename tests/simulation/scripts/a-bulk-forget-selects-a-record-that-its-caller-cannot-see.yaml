found: needless-refusal in seed 2198
shape: linked
ops:
  - {n: 43, kind: forget, who: alice/a1/s2, name: plum}
  - {n: 49, kind: write, who: alice/a2/s2, items: [{text: ok, name: plum, level: agent}], around: true}
  - {n: 53, kind: search, who: alice/a2/s2, name: yes lives beside Quillon harbour prefers jasmine tea before sunrise ok}
  - {n: 56, kind: forget_all, who: alice/a1/s1}
