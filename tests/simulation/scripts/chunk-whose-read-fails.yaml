found: law1-chunk-left in seed 13001485
shape: chunked
faults: [chunks_outlive]
habits: [chunks]
ops:
  - {n: 4, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 5, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 41, kind: forget, who: alice/a1/s1, name: m4a}
strikes:
  - {op: 41, fault: slow_reply, request: 'own GET /notes?user=alice&q=', after: sent DELETE, seconds: 0.5}
  - {op: 41, fault: lost_reply, request: 'own GET /notes?user=alice', after: sent DELETE, since: 0.4}
