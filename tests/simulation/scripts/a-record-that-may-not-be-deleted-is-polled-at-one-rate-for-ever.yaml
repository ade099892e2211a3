found: law4-never-settles in seed 1157
shape: linked
ops:
  - {n: 28, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear, level: agent, ttl: 3}]}
  - {n: 31, kind: forget, who: alice/a1/s1, name: pear}
  - {n: 44, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear, level: agent}]}
strikes:
  - {op: 31, fault: ignored_delete, request: own PATCH /v1/memories/pear, record: pear, times: 2}
  - {op: 31, fault: ignored_delete, request: own DELETE /v1/memories/pear, record: pear}
  - {op: 44, fault: crash_after, request: own GET /v1/memories/pear, after: own GET /v1/memories/pear/meta}
