found: law1-record-left in seed 9003498
shape: reference
faults: [case_sensitive]
ops:
  - {n: 1, kind: write, who: bob/a1/s1, around: true, items: [{text: ok, name: apple}]}
  - {n: 6, kind: write, who: bob/a1/s2, around: true, items: [{text: 'yes', name: Apple}]}
  - {n: 13, kind: write, who: bob/a1/s1, around: true, items: [{text: 'yes', name: apple}]}
  - {n: 14, kind: forget, who: bob/a1/s1, name: apple, overlap: 0.004}
strikes:
  - {op: 13, fault: stale_index, record: apple, seconds: 1}
