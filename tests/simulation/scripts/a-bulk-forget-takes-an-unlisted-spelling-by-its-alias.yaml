found: law2-destroyed-after-forget-all in seed 35004522
shape: reference
faults: [case_sensitive]
ops:
  - {n: 34, kind: write, who: alice/a2/s1, around: true, items: [{text: 'yes', name: apple}]}
  - {n: 48, kind: write, who: bob/a1/s1, around: true, items: [{text: 'yes', name: Apple, level: agent, aliases: [home]}]}
  - {n: 52, kind: update, who: bob/a1/s1, name: Apple, items: [{text: 'yes'}]}
  - {n: 53, kind: forget_all, who: alice/a1/s1}
strikes:
  - {op: 48, fault: scope_widened, record: Apple}
