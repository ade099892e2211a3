found: law2-destroyed-after-forget-all in seed 401
shape: queued-extracting
timings: 8
ops:
  - {n: 46, kind: forget_all, who: alice/a1/s1}
  - {n: 53, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise}]}
strikes:
  - {op: 46, fault: check_raises, request: own POST /v3/memories/, since: 0.36}
  - {op: 53, fault: check_raises, request: own GET /v1/event/job-53-1/}
