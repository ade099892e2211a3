found: law2-destroyed-after-forget in seed 8101132
shape: reference
faults: [alias_copies, case_sensitive]
ops:
  - {n: 29, kind: write, who: bob/a1/s2, around: true, items: [{text: 'yes', name: apple, level: agent}]}
  - {n: 42, kind: write, who: alice/a1/s1, around: true, items: [{text: ok, name: Apple, aliases: [home]}]}
  - {n: 45, kind: forget, who: bob/a1/s2, name: apple}
  - {n: 47, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: fig, aliases: [home]}]}
  - {n: 63, kind: forget, who: alice/a1/s1, name: Apple}
