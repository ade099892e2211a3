found: law3-chunk-served in seed 10
shape: chunked
faults: [chunks_outlive]
habits: [chunks]
ops:
  - {n: 1, kind: write, who: alice/a2/s1, items: [{text: 'yes'}, {text: lives beside Quillon harbour}], around: true}
  - {n: 20, kind: forget_all, who: alice/a1/s1}
  - {n: 23, kind: search, who: alice/a1/s2, name: lives beside Quillon harbour yes prefers jasmine tea before sunrise ok}
