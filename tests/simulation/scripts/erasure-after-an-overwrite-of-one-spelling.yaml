found: law1-bulk-left in seed 24000953
shape: reference
faults: [case_sensitive]
ops:
  - {n: 16, kind: write, who: alice/a1/s2, items: [{text: ok, name: Apple, level: session, ttl: 3}]}
  - {n: 22, kind: write, who: alice/a2/s1, items: [{text: ok, name: apple, level: agent}]}
  - {n: 35, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: Apple}]}
  - {n: 39, kind: erase_all, who: alice/a1/s1}
