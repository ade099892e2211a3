found: law2-destroyed-after-forget-all in seed 17003980
shape: reference
faults: [alias_copies]
lag: 3
ops:
  - {n: 46, kind: forget_all, who: alice/a2/s1}
  - {n: 49, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, aliases: [home]}]}
