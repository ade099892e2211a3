found: law2-destroyed-after-write in seed 7002323
shape: private-extracting
ops:
  - {n: 24, kind: write, who: anna/a2/s1, items: [{text: ok, ttl: 3}]}
  - {n: 25, kind: write, who: anna/a1/s1, around: true, items: [{text: ok}]}
strikes:
  - {op: 24, fault: vendor_down, request: sent POST /memories}
