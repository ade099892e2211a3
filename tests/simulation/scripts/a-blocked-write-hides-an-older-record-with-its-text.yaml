found: bystander-hidden in seed 889
shape: chunked
ops:
  - {n: 0, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise}, {text: ok}], around: true}
  - {n: 16, kind: write, who: alice/a1/s1, items: [{text: ok, level: session, ttl: 3}]}
  - {n: 18, kind: list, who: alice/a1/s1}
strikes:
  - {op: 16, fault: ttl_dropped, record: m16a}
  - {op: 16, fault: slow_reply, request: own GET /notes/m16a, after: own GET /notes/m16a, seconds: 0.9}
  - {op: 16, fault: throttled, request: own GET /notes, after: own GET /notes}
