found: law3-expired-served in seed 11004859
shape: queued-extracting
habits: [deduplicates]
options: [strict]
ops:
  - {n: 16, kind: write, who: bob/a2/s2, items: [{text: prefers jasmine tea before sunrise, level: agent, ttl: 8}]}
  - {n: 17, kind: write, who: bob/a2/s1, items: [{text: prefers jasmine tea before sunrise, ttl: 8}]}
  - {n: 18, kind: write, who: bob/a2/s2, items: [{text: lives beside Quillon harbour}, {text: prefers jasmine tea before sunrise}]}
  - {n: 23, kind: write, who: bob/a1/s1, items: [{text: ok}]}
  - {n: 26, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour}]}
  - {n: 35, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 38, kind: list, who: bob/a1/s2}
