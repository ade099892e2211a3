found: law1-bulk-left in seed 15953
shape: chunked
habits: [deduplicates]
ops:
  - {n: 0, kind: write, who: alice/a1/s1, items: [{text: ok}, {text: prefers jasmine tea before sunrise}], around: true}
  - {n: 22, kind: erase_all, who: alice/a1/s1}
  - {n: 23, kind: search, who: alice/a1/s1, name: prefers jasmine tea before sunrise yes lives beside Quillon harbour ok}
  - {n: 24, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise}]}
strikes:
  - {op: 22, fault: slow_reply, request: own GET /notes, seconds: 0.2, starts: 23}
