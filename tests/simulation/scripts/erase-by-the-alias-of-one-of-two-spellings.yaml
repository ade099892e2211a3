found: law1-copy-left in seed 29002568
shape: reference
faults: [alias_copies, case_sensitive]
ops:
  - {n: 12, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple, aliases: [pref]}]}
  - {n: 17, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 21, kind: erase, who: alice/a2/s1, name: pref}
