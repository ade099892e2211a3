found: law1-bulk-left in seed 21000980
shape: reference
options: [delete_at_vendor]
ops:
  - {n: 1, kind: write, who: bob/a1/s1, items: [{text: lives beside Quillon harbour, name: apple, aliases: [home]}]}
  - {n: 2, kind: forget, who: bob/a1/s1, name: apple, overlap: 0}
  - {n: 7, kind: write, who: bob/a1/s1, items: [{text: lives beside Quillon harbour, name: pear, level: agent, aliases: [pref]}]}
  - {n: 8, kind: forget_all, who: bob/a1/s2, overlap: 0.015}
  - {n: 11, kind: erase_all, who: bob/a1/s2}
strikes:
  - {op: 1, fault: lost_reply, request: own GET /v1/memories/apple/meta}
  - {op: 7, fault: lost_reply, request: sent POST /v1/memories}
  - {op: 11, fault: lost_reply, request: own DELETE /v1/memories/memwarden-barrier-64cc411f0f9291c52d97c8e01d11882f}
  - {op: 8, fault: lost_reply, request: sent DELETE /v1/memories}
  - {op: 8, fault: stale_index, record: pear, seconds: 30}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/pear, since: 1.82}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/pear/meta, since: 1.82}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/pref, since: 1.87}
