found: law4-promotion-kept in seed 92
shape: prefixed
habits: [always_prefixes]
options: [probe_always]
ops:
  - {n: 29, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
  - {n: 31, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 32, kind: write, who: alice/a1/s1, items: [{text: ok, name: apple}]}
  - {n: 35, kind: erase_all, who: alice/a1/s1}
  - {n: 64, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: apple, ttl: 8}]}
strikes:
  - {op: 32, fault: slow_request, request: own GET /store/items, times: 3, seconds: 0.2, starts: 35}
