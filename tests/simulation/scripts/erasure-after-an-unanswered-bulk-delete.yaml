found: law1-bulk-left in seed 21000980
shape: reference
options: [delete_at_vendor]
ops:
  - {n: 1, kind: write, who: bob/a1/s1, items: [{text: ok, name: apple}]}
  - {n: 2, kind: forget, who: bob/a1/s1, name: apple}
  - {n: 7, kind: write, who: bob/a1/s1, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 8, kind: forget_all, who: bob/a1/s2}
  - {n: 11, kind: erase_all, who: bob/a1/s2}
strikes:
  - {op: 8, request: sent DELETE /v1/memories, fault: applied_late, seconds: 0.3, starts: 11}
  - {op: 8, fault: stale_index, record: pear, seconds: 30}
