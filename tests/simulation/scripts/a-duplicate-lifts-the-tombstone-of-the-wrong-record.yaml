found: law3-forgotten-served in seed 2292
shape: extracting
habits: [deduplicates]
ops:
  - {n: 1, kind: write, who: bob/a2/s2, items: [{text: ok}, {text: 'yes', level: agent}], around: true}
  - {n: 5, kind: write, who: bob/a1/s1, items: [{text: 'yes', level: agent}, {text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 14, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 32, kind: forget, who: bob/a1/s1, name: m5b}
  - {n: 63, kind: write, who: bob/a2/s1, items: [{text: 'yes'}, {text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 66, kind: search, who: bob/a2/s1, name: ok prefers jasmine tea before sunrise yes}
strikes:
  - {op: 32, fault: ignored_delete, request: sent DELETE /memories/m5b, record: m5b}
  - {op: 32, fault: ignored_delete, request: own DELETE /memories/m5b, record: m5b, times: 2}
