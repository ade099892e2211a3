found: law1-copy-left in seed 5004734
shape: reference
faults: [alias_copies]
ops:
  - {n: 1, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: Apple, level: session, ttl: 3, aliases: [pref]}]}
  - {n: 4, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: Apple, level: session, ttl: 3}]}
  - {n: 7, kind: forget, who: alice/a1/s1, name: pref}
strikes:
  - {op: 1, fault: vendor_down, request: own GET /v1/memories/Apple}
  - {op: 4, fault: vendor_down, request: sent POST /v1/memories}
  - {op: 7, fault: stale_index, record: pref, seconds: 30}
