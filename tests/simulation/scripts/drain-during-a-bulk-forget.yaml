found: law2-destroyed-unlisted-after-drain in seed 9001320
shape: batches
faults: [capped_list]
ops:
  - {n: 0, kind: write, who: alice/a1/s1, around: true, items: [{text: ok}, {text: 'yes'}]}
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour}]}
  - {n: 2, kind: write, who: bob/a1/s1, overlap: 0.05, items: [{text: ok}]}
  - {n: 3, kind: drain, who: alice/a2/s1, overlap: 0.05}
  - {n: 4, kind: forget_all, who: alice/a1/s1}
strikes:
  - {op: 2, fault: slow_request, request: sent POST, seconds: 0.5}
  - {op: 4, fault: ignored_delete, record: m0a, times: 3}
  - {op: 4, fault: ignored_delete, record: m0b, times: 3}
  - {op: 4, fault: ignored_delete, record: m1a}
  - {op: 4, fault: slow_request, request: own GET /notes/m1a, after: sent DELETE, seconds: 1}
