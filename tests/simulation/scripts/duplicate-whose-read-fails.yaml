found: law3-expired-served in seed 11004881
shape: private-extracting
habits: [deduplicates]
ops:
  - {n: 26, kind: write, who: anna/a2/s1, items: [{text: 'yes'}, {text: ok, level: agent}]}
  - {n: 35, kind: write, who: anna/a2/s1, items: [{text: ok, level: agent, ttl: 3}]}
  - {n: 45, kind: write, who: anna/a2/s1, items: [{text: ok}]}
  - {n: 53, kind: pause, seconds: 6}
  - {n: 70, kind: list, who: anna/a1/s1}
strikes:
  - {op: 45, fault: vendor_down, request: own GET /memories/m26b}
