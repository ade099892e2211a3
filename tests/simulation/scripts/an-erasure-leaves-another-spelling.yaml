found: law1-bulk-left in seed 7000378
shape: reference
faults: [case_sensitive]
ops:
  - {n: 13, kind: write, who: alice/a2/s1, items: [{text: ok, name: Apple, level: session, ttl: 3}]}
  - {n: 43, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 46, kind: erase_all, who: alice/a1/s1}
