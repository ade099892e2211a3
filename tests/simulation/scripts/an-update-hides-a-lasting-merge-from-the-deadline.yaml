found: law2-destroyed-after-update in seed 5003450
shape: extracting
habits: [merges]
ops:
  - {n: 26, kind: write, who: alice/a2/s1, items: [{text: 'yes', level: agent}]}
  - {n: 44, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, level: agent, ttl: 3}]}
  - {n: 47, kind: update, who: alice/a2/s1, name: m44a, overlap: 0.004, items: [{text: 'yes'}]}
  - {n: 48, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, level: agent}]}
strikes:
  - {op: 48, fault: merges, record: prefers jasmine tea before sunrise}
