found: needless-refusal in seed 1059
shape: linked
ops:
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, level: agent}]}
  - {n: 3, kind: forget, who: alice/a1/s1, name: pear, mode: erase}
  - {n: 7, kind: write, who: alice/a1/s1, items: [{text: ok, name: fig}]}
  - {n: 8, kind: forget_all, who: alice/a1/s1}
  - {n: 14, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: fig, level: session, ttl: 3}]}
strikes:
  - {op: 3, request: own GET /v1/memories/pear, starts: 7}
  - {op: 3, request: own GET /v1/memories/pear, starts: 8}
  - {op: 3, request: own GET /v1/memories/pear, after: sent DELETE /v1/memories/pear, starts: 14}
