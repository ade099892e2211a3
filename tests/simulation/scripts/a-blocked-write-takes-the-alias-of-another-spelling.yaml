found: law2-destroyed-after-write in seed 8000879
shape: reference
faults: [alias_copies, case_sensitive]
ops:
  - {n: 62, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: Apple, aliases: [pref]}]}
  - {n: 65, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: apple, level: session, ttl: 3}]}
strikes:
  - {op: 65, fault: ttl_dropped, record: apple}
