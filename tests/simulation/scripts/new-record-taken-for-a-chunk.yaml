found: bystander-hidden in seed 11002425
shape: chunked
ops:
  - {n: 24, kind: write, who: bob/a1/s1, around: true, items: [{text: 'yes'}]}
  - {n: 40, kind: forget, who: bob/a1/s1, name: m24a, overlap: 0.3}
  - {n: 43, kind: write, who: bob/a1/s1, around: true, items: [{text: 'yes'}]}
  - {n: 44, kind: pause, seconds: 2}
  - {n: 72, kind: list, who: bob/a1/s1}
strikes:
  - {op: 40, fault: slow_request, request: 'own GET /notes?user=bob&q=', after: sent DELETE, seconds: 0.6}
