found: law1-bulk-left in seed 20000106
shape: reference
timings: 12
ops:
  - {n: 21, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 23, kind: write, who: alice/a2/s1, items: [{text: ok, name: pear, level: agent}]}
  - {n: 28, kind: erase_all, who: alice/a1/s1, overlap: 0}
  - {n: 30, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 31, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: Apple}]}
strikes:
  - {op: 30, fault: scope_widened, record: apple}
  - {op: 30, fault: stale_index, record: apple, seconds: 8}
  - {op: 31, fault: scope_widened, record: Apple}
