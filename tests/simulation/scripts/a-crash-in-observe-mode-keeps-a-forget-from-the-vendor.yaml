found: observe-changed-request in seed 161
shape: chunked
options: [observe]
ops:
  - {n: 33, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour}, {text: 'yes', level: session, ttl: 3}, {text: prefers jasmine tea before sunrise, level: session, ttl: 8}]}
  - {n: 35, kind: forget, who: alice/a1/s1, name: m33c}
strikes:
  - {op: 35, fault: check_raises, request: own GET /notes/m33c}
