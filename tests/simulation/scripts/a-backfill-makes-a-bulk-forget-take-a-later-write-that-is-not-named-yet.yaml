found: law2-destroyed-after-forget-all in seed 10841
shape: queued-extracting
habits: [rewrites]
timings: 12
ops:
  - {n: 3, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 4, kind: write, who: bob/a1/s1, items: [{text: ok}], overlap: 0.15}
  - {n: 5, kind: forget_all, who: alice/a1/s2, overlap: 0}
  - {n: 6, kind: search, who: alice/a2/s2, name: prefers jasmine tea before sunrise, overlap: 0.15}
  - {n: 7, kind: list, who: bob/a1/s1}
  - {n: 8, kind: history, who: bob/a1/s1, name: m4a}
  - {n: 9, kind: forget, who: alice/a1/s1, name: m3a}
  - {n: 10, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, level: agent}], around: true, overlap: 0.05}
  - {n: 11, kind: pause, seconds: 2}
  - {n: 15, kind: write, who: alice/a1/s2, items: [{text: ok}], overlap: 0.05}
  - {n: 18, kind: backfill, who: alice/a2/s1}
strikes:
  - {op: 4, fault: slow_request, request: own GET /v1/event/job-4-1/, seconds: 3}
