found: needless-doubt in seed 2226
shape: reference
habits: [aliases_move]
options: [two_gateways]
ops:
  - {n: 9, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: apple, aliases: [home]}]}
  - {n: 11, kind: forget_all, who: alice/a1/s2, gateway: 1}
  - {n: 16, kind: restore, who: alice/a2/s1, name: home}
  - {n: 17, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: plum, level: session, ttl: 3, aliases: [home]}], gateway: 1}
  - {n: 21, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: pear, level: session, ttl: 8, aliases: [home]}]}
  - {n: 25, kind: forget_all, who: alice/a2/s1, gateway: 1}
strikes:
  - {op: 16, request: own GET /v1/memories/apple, starts: 17}
  - {op: 16, request: own GET /v1/memories/apple, starts: 21}
