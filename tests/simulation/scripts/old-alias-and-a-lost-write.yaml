found: law2-destroyed-after-forget in seed 22004052
shape: reference
ops:
  - {n: 2, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: Apple, aliases: [pref]}]}
  - {n: 6, kind: forget_all, who: alice/a2/s1}
  - {n: 20, kind: write, who: alice/a1/s1, items: [{text: ok, name: Apple}]}
  - {n: 21, kind: forget, who: alice/a1/s1, name: pref}
strikes:
  - {op: 20, fault: lost_reply, request: sent POST /v1/memories}
