found: law3-forgotten-served in seed 3100011
shape: sliding
ops:
  - {n: 28, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 40, kind: erase_all, who: alice/a1/s1, overlap: 0.004}
  - {n: 45, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 46, kind: pause, seconds: 1}
  - {n: 47, kind: list, who: alice/a2/s2}
strikes:
  - {op: 45, fault: dropped_overwrite, request: sent PUT /store/items, record: alice.notes/apple}
