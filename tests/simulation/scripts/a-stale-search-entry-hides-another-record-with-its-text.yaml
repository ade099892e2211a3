found: bystander-hidden in seed 2062
shape: extracting
habits: [deduplicates, merges]
ops:
  - {n: 0, kind: write, who: bob/a1/s1, items: [{text: 'yes'}], around: true}
  - {n: 4, kind: write, who: bob/a1/s1, items: [{text: 'yes'}, {text: prefers jasmine tea before sunrise}], around: true}
  - {n: 7, kind: write, who: bob/a2/s2, items: [{text: 'yes'}, {text: prefers jasmine tea before sunrise, level: agent}], around: true}
  - {n: 29, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise}, {text: 'yes', level: agent}]}
  - {n: 34, kind: forget, who: bob/a1/s1, name: m0a}
  - {n: 45, kind: search, who: bob/a2/s1, name: yes prefers jasmine tea before sunrise}
strikes:
  - {op: 4, fault: merges, record: prefers jasmine tea before sunrise}
  - {op: 4, fault: stale_index, record: m0a, seconds: 8}
