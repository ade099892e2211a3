found: law3-expired-served in seed 335
shape: queued-extracting
habits: [deduplicates]
ops:
  - {n: 46, kind: write, who: alice/a1/s2, items: [{text: ok, level: agent, ttl: 3}, {text: 'yes', ttl: 8}]}
  - {n: 48, kind: write, who: alice/a1/s2, items: [{text: 'yes'}], around: true}
  - {n: 54, kind: write, who: alice/a1/s2, items: [{text: 'yes'}]}
  - {n: 63, kind: heal}
  - {n: 64, kind: list, who: alice/a1/s1}
