found: law2-destroyed-after-erase in seed 8000547
shape: reference
ops:
  - {n: 3, kind: write, who: alice/a2/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 10, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: apple, level: agent, aliases: [pref]}]}
  - {n: 16, kind: erase, who: alice/a2/s1, name: pref}
strikes:
  - {op: 10, fault: dropped_overwrite, record: apple}
