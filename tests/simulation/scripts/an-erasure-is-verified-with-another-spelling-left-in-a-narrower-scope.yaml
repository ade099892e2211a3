found: law1-bulk-left in seed 3401356
shape: reference
faults: [case_sensitive]
ops:
  - {n: 27, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 40, kind: write, who: alice/a2/s1, items: [{text: ok, name: Apple, level: agent}]}
  - {n: 41, kind: erase_all, who: alice/a1/s2}
