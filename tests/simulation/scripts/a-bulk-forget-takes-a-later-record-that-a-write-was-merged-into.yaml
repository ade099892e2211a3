found: law2-destroyed-after-forget-all in seed 900233
shape: queued-extracting
habits: [merges]
ops:
  - {n: 44, kind: forget_all, who: alice/a1/s1}
  - {n: 58, kind: write, who: alice/a1/s1, items: [{text: ok}], around: true}
  - {n: 60, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise}, {text: 'yes', level: agent}]}
  - {n: 65, kind: pause, seconds: 1}
strikes:
  - {op: 60, fault: merges, record: 'yes'}
