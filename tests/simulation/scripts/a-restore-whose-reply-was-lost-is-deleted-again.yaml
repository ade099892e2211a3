found: law2-destroyed-after-forget in seed 7002929
shape: unstamped
options: [exclusive]
ops:
  - {n: 22, kind: write, who: bob/a1/s2, items: [{text: ok, name: Apple}]}
  - {n: 27, kind: forget, who: bob/a1/s2, name: Apple}
  - {n: 30, kind: restore, who: bob/a1/s2, name: Apple}
strikes:
  - {op: 30, fault: lost_reply, request: sent PUT /store/items}
