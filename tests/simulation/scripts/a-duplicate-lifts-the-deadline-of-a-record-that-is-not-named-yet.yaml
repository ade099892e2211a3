found: law3-expired-served in seed 3000443
shape: queued-extracting
habits: [deduplicates]
ops:
  - {n: 41, kind: write, who: alice/a1/s1, items: [{text: 'yes'}]}
  - {n: 58, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, level: agent, ttl: 8}, {text: 'yes', level: agent}]}
  - {n: 64, kind: write, who: alice/a2/s1, items: [{text: 'yes'}]}
  - {n: 70, kind: heal}
  - {n: 71, kind: list, who: alice/a1/s1}
strikes:
  - {op: 58, fault: slow_request, request: own GET /v1/event/job-58-1/, seconds: 0.05}
