found: law2-destroyed-after-restore in seed 3000145
shape: keyvalue
options: [exclusive]
ops:
  - {n: 26, kind: write, who: bob/a2/s1, items: [{text: 'yes', name: plum}]}
  - {n: 54, kind: write, who: bob/a1/s2, items: [{text: 'yes', name: plum, ttl: 8}]}
strikes:
  - {op: 54, fault: dropped_overwrite, request: sent PUT /store/items}
