found: law1-record-left in seed 3859
shape: linked
options: [observe]
lag: 1
ops:
  - {n: 35, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 36, kind: pause, seconds: 2}
  - {n: 46, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: apple, level: session, ttl: 3}]}
  - {n: 51, kind: forget, who: alice/a1/s2, name: apple}
strikes:
  - {op: 51, fault: stale_index, record: apple, seconds: 30}
