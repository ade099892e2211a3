found: law2-destroyed-after-write in seed 24000803
shape: reference
faults: [alias_copies]
ops:
  - {n: 38, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple, level: session, ttl: 3, aliases: [pref]}]}
  - {n: 44, kind: update, who: alice/a1/s1, name: Apple, items: [{text: ok}]}
  - {n: 69, kind: write, who: alice/a1/s2, around: true, items: [{text: ok, name: plum, level: agent, aliases: [pref]}]}
strikes:
  - {op: 44, fault: dropped_overwrite, record: Apple}
