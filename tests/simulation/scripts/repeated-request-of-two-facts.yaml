found: law3-expired-served in seed 11004993
shape: private-extracting
habits: [deduplicates, rewrites]
ops:
  - {n: 58, kind: write, who: ann/a2/s2, items: [{text: lives beside Quillon harbour, level: agent, ttl: 3}, {text: ok}]}
  - {n: 59, kind: write, who: ann/a2/s1, items: [{text: lives beside Quillon harbour}, {text: ok}]}
  - {n: 60, kind: write, who: ann/a2/s1, items: [{text: lives beside Quillon harbour}, {text: ok}]}
  - {n: 67, kind: heal}
  - {n: 68, kind: list, who: ann/a1/s1}
