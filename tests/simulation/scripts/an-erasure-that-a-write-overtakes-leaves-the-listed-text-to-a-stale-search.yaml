found: law3-forgotten-served in seed 4593
shape: keyvalue
ops:
  - {n: 0, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple}], around: true}
  - {n: 11, kind: erase_all, who: bob/a2/s2}
  - {n: 12, kind: write, who: bob/a1/s2, items: [{text: lives beside Quillon harbour, name: Apple}]}
  - {n: 14, kind: search, who: alice/a1/s1, name: lives beside Quillon harbour, overlap: 0.15}
  - {n: 16, kind: search, who: bob/a1/s1, name: prefers jasmine tea before sunrise}
strikes:
  - {op: 12, fault: stale_index, record: bob.notes/Apple, seconds: 1}
  - {op: 11, request: own POST /store/items/search, after: own POST /store/items/search, starts: 12}
