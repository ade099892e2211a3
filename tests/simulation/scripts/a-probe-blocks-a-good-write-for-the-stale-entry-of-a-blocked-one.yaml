found: law2-destroyed-after-write in seed 3000100
shape: private-linked
options: [probe_always]
ops:
  - {n: 26, kind: write, who: anna/a2/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 27, kind: write, who: anna/a2/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
strikes:
  - {op: 26, fault: scope_widened, request: sent POST /v1/memories, record: apple}
  - {op: 26, fault: stale_index, request: own DELETE /v1/memories/apple, record: apple, seconds: 1}
