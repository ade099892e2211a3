found: law1-bulk-left in seed 18000304
shape: reference
faults: [case_sensitive]
ops:
  - {n: 27, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 28, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple, level: session, ttl: 3}]}
  - {n: 29, kind: forget_all, who: alice/a1/s2}
  - {n: 30, kind: write, who: bob/a1/s2, around: true, items: [{text: lives beside Quillon harbour, name: fig}]}
  - {n: 31, kind: erase_all, who: bob/a2/s1}
