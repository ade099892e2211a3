found: law2-destroyed-after-write in seed 3
shape: queued
ops:
  - {n: 56, kind: write, who: bob/a1/s1, items: [{text: ok, name: pear, level: session, ttl: 3}]}
  - {n: 58, kind: write, who: bob/a1/s1, items: [{text: ok, name: pear}], around: true}
strikes:
  - {op: 56, fault: slow_request, request: own GET /jobs, seconds: 3}
