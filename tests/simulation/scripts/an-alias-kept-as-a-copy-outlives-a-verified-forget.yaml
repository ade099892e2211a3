found: law1-copy-left in seed 15
shape: reference
faults: [alias_copies]
ops:
  - {n: 63, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear, level: session, ttl: 3, aliases: [pref]}]}
  - {n: 66, kind: forget, who: alice/a1/s1, name: pear}
