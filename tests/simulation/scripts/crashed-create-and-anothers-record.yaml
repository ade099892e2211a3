found: law2-destroyed-unlisted-after-write in seed 21002281
shape: private-extracting
ops:
  - {n: 48, kind: write, who: anna/a1/s2, items: [{text: ok, level: agent, ttl: 8}]}
  - {n: 50, kind: write, who: anna/a1/s2, around: true, items: [{text: ok, level: agent}]}
strikes:
  - {op: 48, fault: crash_before, request: sent POST /memories}
