found: law2-destroyed-after-write in seed 49
shape: batches
habits: [deduplicates]
ops:
  - {n: 27, kind: write, who: alice/a2/s2, items: [{text: ok, level: session, ttl: 3}, {text: lives beside Quillon harbour}, {text: 'yes'}]}
  - {n: 29, kind: forget, who: alice/a2/s2, name: m27b}
  - {n: 35, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, level: session, ttl: 3}, {text: 'yes'}, {text: lives beside Quillon harbour}]}
