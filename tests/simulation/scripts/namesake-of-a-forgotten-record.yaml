found: law1-bulk-left in seed 20003690
shape: reference
faults: [case_sensitive]
ops:
  - {n: 6, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: Apple, level: agent}]}
  - {n: 8, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple, aliases: [pref]}]}
  - {n: 9, kind: forget, who: alice/a2/s2, name: pref}
  - {n: 28, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 31, kind: erase_all, who: alice/a1/s2}
