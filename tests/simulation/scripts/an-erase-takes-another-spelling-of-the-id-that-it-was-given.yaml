found: law2-destroyed-after-erase in seed 5334
shape: reference
faults: [case_sensitive]
ops:
  - {n: 1, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}], around: true}
  - {n: 13, kind: write, who: alice/a2/s2, items: [{text: ok, name: Apple, level: agent}]}
  - {n: 27, kind: erase, who: alice/a2/s1, name: apple}
