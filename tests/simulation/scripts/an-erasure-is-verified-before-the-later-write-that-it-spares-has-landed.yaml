found: law1-bulk-left in seed 12118
shape: queued
ops:
  - {n: 38, kind: write, who: bob/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 39, kind: write, who: bob/a2/s1, items: [{text: 'yes', name: pear}], around: true}
  - {n: 47, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: plum}]}
  - {n: 49, kind: erase_all, who: alice/a1/s1}
  - {n: 64, kind: erase_all, who: bob/a1/s2}
  - {n: 65, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear}]}
strikes:
  - {op: 64, fault: slow_reply, request: own GET /notes, after: own GET /notes, seconds: 0.2, starts: 65}
