found: law2-destroyed-after-write in seed 26000426
shape: extracting
habits: [merges]
ops:
  - {n: 15, kind: write, who: alice/a2/s2, items: [{text: ok, level: agent}, {text: lives beside Quillon harbour}]}
  - {n: 40, kind: forget, who: alice/a2/s2, name: m15b}
  - {n: 45, kind: pause, seconds: 1}
  - {n: 46, kind: write, who: alice/a2/s1, around: true, items: [{text: lives beside Quillon harbour, level: agent}]}
  - {n: 51, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, level: agent, ttl: 3}]}
strikes:
  - {op: 40, fault: resurrection, record: m15b, seconds: 0.5}
  - {op: 46, fault: merges, record: lives beside Quillon harbour}
  - {op: 51, fault: merges, record: lives beside Quillon harbour}
