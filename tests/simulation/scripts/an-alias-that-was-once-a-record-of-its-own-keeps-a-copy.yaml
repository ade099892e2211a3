found: law1-copy-left in seed 3738
shape: reference
faults: [alias_copies]
ops:
  - {n: 4, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: Apple, level: agent, aliases: [home]}]}
  - {n: 5, kind: erase, who: alice/a1/s1, name: home}
  - {n: 30, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: Apple, level: agent, aliases: [home]}]}
  - {n: 36, kind: update, who: alice/a1/s1, name: home, items: [{text: 'yes'}]}
  - {n: 37, kind: write, who: alice/a1/s1, items: [{text: ok, name: fig, aliases: [home]}], overlap: 0.15}
  - {n: 40, kind: update, who: alice/a1/s1, name: fig, items: [{text: lives beside Quillon harbour}]}
  - {n: 43, kind: forget, who: alice/a1/s1, name: fig}
strikes:
  - {op: 36, request: own GET /v1/memories/home, after: own GET /v1/memories/home/meta, starts: 37}
