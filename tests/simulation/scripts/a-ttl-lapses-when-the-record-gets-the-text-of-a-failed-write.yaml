found: law4-ttl-lapsed in seed 10488
shape: prefixed
ops:
  - {n: 19, kind: write, who: alice/a1/s1, items: [{text: ok, name: Apple}]}
  - {n: 60, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple, ttl: 8}]}
  - {n: 62, kind: write, who: alice/a1/s2, items: [{text: ok, name: Apple}], around: true}
strikes:
  - {op: 19, fault: vendor_down, request: sent PUT /store/items}
