found: law2-destroyed-when-back in seed 3000543
shape: chunked
habits: [deduplicates]
ops:
  - {n: 14, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour}, {text: prefers jasmine tea before sunrise}, {text: 'yes'}], around: true}
  - {n: 35, kind: forget_all, who: alice/a1/s2}
  - {n: 40, kind: pause, seconds: 1}
  - {n: 45, kind: write, who: alice/a1/s1, items: [{text: 'yes', level: session, ttl: 3}, {text: prefers jasmine tea before sunrise, ttl: 3}]}
strikes:
  - {op: 35, fault: resurrection, request: sent DELETE /notes, record: m14b, seconds: 0.5}
