found: law2-destroyed-after-forget in seed 4507
shape: reference
options: [delete_at_vendor]
lag: 0.1
ops:
  - {n: 7, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: Apple, aliases: [pref]}]}
  - {n: 10, kind: forget, who: alice/a1/s1, name: Apple}
  - {n: 11, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: plum, aliases: [pref]}]}
strikes:
  - {op: 10, fault: slow_request, request: own GET /v1/memories/pref, after: sent DELETE, seconds: 3}
