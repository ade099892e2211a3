found: law2-destroyed-after-write in seed 17000167
shape: linked
ops:
  - {n: 67, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple, level: agent}]}
  - {n: 74, kind: write, who: alice/a2/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
strikes:
  - {op: 67, fault: applied_late, request: sent POST /v1/memories, seconds: 6}
