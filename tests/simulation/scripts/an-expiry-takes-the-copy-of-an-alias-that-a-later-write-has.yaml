found: law2-destroyed-after-write in seed 5004790
shape: reference
faults: [alias_copies]
ops:
  - {n: 29, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: apple, ttl: 8, aliases: [pref]}]}
  - {n: 30, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: pear, aliases: [pref]}]}
  - {n: 31, kind: pause, seconds: 20}
