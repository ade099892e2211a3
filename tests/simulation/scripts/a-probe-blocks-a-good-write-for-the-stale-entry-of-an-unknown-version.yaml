found: law2-destroyed-after-write in seed 3000046
shape: reference
options: [probe_always]
ops:
  - {n: 0, kind: write, who: alice/a2/s2, items: [{text: ok, name: pear}], around: true}
  - {n: 12, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, ttl: 3}]}
  - {n: 16, kind: pause, seconds: 6}
  - {n: 21, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear}]}
strikes:
  - {op: 0, fault: scope_widened, request: sent POST /v1/memories, record: pear}
  - {op: 12, fault: stale_index, request: sent POST /v1/memories, record: pear, seconds: 30}
