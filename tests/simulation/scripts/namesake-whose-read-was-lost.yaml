found: law1-bulk-left in seed 10003588
shape: reference
faults: [case_sensitive]
ops:
  - {n: 9, kind: write, who: bob/a1/s1, items: [{text: ok, name: apple}]}
  - {n: 10, kind: write, who: bob/a1/s1, items: [{text: 'yes', name: Apple}]}
  - {n: 16, kind: write, who: bob/a1/s2, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 28, kind: erase_all, who: bob/a2/s1}
strikes:
  - {op: 28, fault: lost_reply, request: own GET /v1/memories/Apple}
  - {op: 28, fault: lost_reply, request: own POST /v1/search}
