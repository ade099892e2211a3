found: law2-destroyed-after-write in seed 2962
shape: queued
options: [probe_always]
ops:
  - {n: 29, kind: write, who: bob/a1/s1, items: [{text: 'yes', name: apple}]}
  - {n: 33, kind: forget, who: bob/a1/s1, name: apple}
  - {n: 35, kind: pause, seconds: 1}
  - {n: 46, kind: write, who: bob/a1/s1, items: [{text: 'yes', name: apple, level: session, ttl: 3}]}
strikes:
  - {op: 33, fault: stale_index, record: apple, seconds: 8}
