found: needless-refusal in seed 9599
shape: linked
habits: [short_pages]
options: [closed_graph]
timings: 8
ops:
  - {n: 2, kind: write, who: bob/a2/s2, items: [{text: ok, name: apple, level: agent}], around: true}
  - {n: 5, kind: forget, who: bob/a2/s2, name: apple}
  - {n: 10, kind: write, who: bob/a1/s1, items: [{text: ok, name: apple, level: session, ttl: 3}]}
  - {n: 14, kind: forget, who: bob/a1/s1, name: apple}
  - {n: 16, kind: forget, who: bob/a2/s2, name: apple}
  - {n: 18, kind: write, who: bob/a2/s1, items: [{text: ok, name: apple}], around: true}
strikes:
  - {op: 16, request: own GET /v1/memories/apple, after: sent DELETE /v1/memories/apple, starts: 18}
