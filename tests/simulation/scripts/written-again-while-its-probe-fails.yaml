found: law2-destroyed-after-write in seed 14002620
shape: prefixed
options: [strict]
ops:
  - {n: 10, kind: write, who: alice/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 13, kind: forget, who: alice/a1/s1, name: Apple}
  - {n: 39, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 43, kind: write, who: alice/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
strikes:
  - {op: 13, fault: applied_late, request: sent DELETE /store/items, seconds: 3}
  - {op: 39, fault: applied_late, request: own POST /store/items/search, seconds: 3}
  - {op: 39, fault: applied_late, request: own POST /store/items/search, since: 0.79, seconds: 6}
