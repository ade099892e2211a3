found: law2-destroyed-when-back in seed 12000509
shape: unstamped
ops:
  - {n: 34, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: Apple}]}
  - {n: 36, kind: forget, who: alice/a1/s1, name: Apple}
  - {n: 37, kind: pause, seconds: 6}
  - {n: 40, kind: forget, who: alice/a1/s1, name: Apple}
  - {n: 43, kind: drain, who: alice/a1/s1}
strikes:
  - {op: 36, fault: resurrection, record: alice.notes/Apple, seconds: 3}
  - {op: 40, fault: ignored_delete, record: alice.notes/Apple, times: 3}
