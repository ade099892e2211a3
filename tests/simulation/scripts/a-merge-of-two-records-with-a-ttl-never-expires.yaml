found: law3-merge-served in seed 21
shape: extracting
habits: [merges]
ops:
  - {n: 27, kind: write, who: bob/a2/s1, items: [{text: 'yes', ttl: 3}, {text: lives beside Quillon harbour, level: agent, ttl: 8}]}
  - {n: 34, kind: write, who: bob/a1/s1, items: [{text: 'yes', ttl: 3}]}
  - {n: 39, kind: pause, seconds: 6}
  - {n: 48, kind: search, who: bob/a1/s1, name: lives beside Quillon harbour}
strikes:
  - {op: 34, fault: merges, record: 'yes'}
