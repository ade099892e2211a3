found: law3-expired-served in seed 1247
shape: extracting
habits: [rewrites]
ops:
  - {n: 7, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, ttl: 3}, {text: 'yes', level: agent, ttl: 8}]}
  - {n: 8, kind: update, who: alice/a1/s1, name: m7b, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 71, kind: heal}
  - {n: 72, kind: list, who: alice/a1/s1}
strikes:
  - {op: 7, fault: slow_reply, request: own GET /memories/m7a, seconds: 0.2, starts: 8}
