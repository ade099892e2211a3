found: law2-destroyed-after-write in seed 8100250
shape: reference
ops:
  - {n: 32, kind: write, who: alice/a1/s2, overlap: 0.1, items: [{text: 'yes', name: pear, level: agent, ttl: 8}]}
  - {n: 34, kind: write, who: alice/a1/s2, around: true, items: [{text: 'yes', name: pear, level: agent}]}
strikes:
  - {op: 32, fault: scope_widened, record: pear}
  - {op: 32, fault: slow_reply, request: own GET /v1/memories/pear/meta, seconds: 0.3}
  - {op: 34, fault: scope_widened, record: pear}
