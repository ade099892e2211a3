found: law4-ttl-lapsed in seed 10947
shape: private-extracting
habits: [deduplicates, rewrites]
ops:
  - {n: 20, kind: write, who: anna/a2/s2, items: [{text: ok, level: agent, ttl: 3}]}
  - {n: 26, kind: update, who: anna/a2/s2, name: m20a, items: [{text: lives beside Quillon harbour}], around: true}
  - {n: 36, kind: write, who: anna/a1/s1, items: [{text: 'yes'}, {text: lives beside Quillon harbour}], around: true}
  - {n: 38, kind: write, who: anna/a1/s1, items: [{text: 'yes'}, {text: lives beside Quillon harbour}]}
