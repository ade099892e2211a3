found: law2-destroyed-after-forget in seed 23000216
shape: reference
faults: [case_sensitive]
ops:
  - {n: 11, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple, level: agent}]}
  - {n: 14, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: Apple, aliases: [home]}]}
  - {n: 16, kind: forget, who: alice/a2/s2, name: home}
