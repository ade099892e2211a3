found: needless-escalation in seed 5362
shape: reference
ops:
  - {n: 21, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, level: agent, ttl: 8, aliases: [pref]}]}
  - {n: 28, kind: forget, who: alice/a1/s1, name: pear}
  - {n: 34, kind: restore, who: alice/a2/s1, name: pear}
strikes:
  - {op: 28, fault: slow_reply, request: own GET /v1/memories/pear, seconds: 0.3}
  - {op: 34, fault: slow_request, request: own POST /v1/search, seconds: 3}
