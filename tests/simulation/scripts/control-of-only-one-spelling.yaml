found: law1-bulk-left in seed 11004154
shape: reference
faults: [alias_copies, case_sensitive]
habits: [short_pages]
ops:
  - {n: 22, kind: write, who: alice/a1/s1, items: [{text: ok, name: plum, aliases: [pref]}]}
  - {n: 25, kind: write, who: alice/a2/s1, items: [{text: ok, name: fig, aliases: [pref]}]}
  - {n: 31, kind: write, who: alice/a2/s1, items: [{text: ok, name: apple}]}
  - {n: 34, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple, aliases: [pref]}]}
  - {n: 36, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, level: session, ttl: 3, aliases: [pref]}]}
  - {n: 37, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple, level: session, ttl: 3}]}
  - {n: 40, kind: forget_all, who: alice/a1/s1}
strikes:
  - {op: 34, fault: stale_index, record: apple, seconds: 8}
  - {op: 40, fault: stale_index, record: fig, seconds: 8}
  - {op: 40, fault: stale_index, record: pear, seconds: 8}
