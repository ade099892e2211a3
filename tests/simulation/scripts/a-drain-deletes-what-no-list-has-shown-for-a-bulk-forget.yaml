found: law2-destroyed-unlisted-after-drain in seed 3300114
shape: batches
faults: [capped_list]
ops:
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: ok}, {text: "yes"}]}
  - {n: 2, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 3, kind: forget_all, who: alice/a1/s1}
  - {n: 4, kind: pause, seconds: 30}
  - {n: 5, kind: drain, who: alice/a1/s1}
strikes:
  - {op: 3, fault: ignored_delete, record: m1a, times: 9}
  - {op: 3, fault: ignored_delete, record: m1b, times: 9}
  - {op: 3, fault: ignored_delete, record: m2a}
