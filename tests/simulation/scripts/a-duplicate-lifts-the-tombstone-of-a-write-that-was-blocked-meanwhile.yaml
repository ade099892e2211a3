found: promotion-served in seed 3086
shape: batches
habits: [deduplicates]
options: [strict]
timings: 12
ops:
  - {n: 17, kind: write, who: alice/a2/s2, items: [{text: ok}], overlap: 0}
  - {n: 18, kind: write, who: alice/a2/s2, items: [{text: ok, level: session, ttl: 8}]}
  - {n: 21, kind: search, who: alice/a1/s1, name: lives beside Quillon harbour yes ok}
strikes:
  - {op: 18, fault: scope_widened, record: m18a}
  - {op: 18, fault: stale_index, record: m18a, seconds: 8}
