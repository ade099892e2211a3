found: law3-expired-served in seed 4344
shape: extracting
habits: [deduplicates]
ops:
  - {n: 32, kind: write, who: alice/a1/s2, items: [{text: ok, level: agent, ttl: 3}, {text: prefers jasmine tea before sunrise}]}
  - {n: 40, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, ttl: 3}]}
  - {n: 42, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 64, kind: heal}
  - {n: 65, kind: list, who: alice/a1/s1}
