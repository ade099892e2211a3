found: law2-destroyed-after-forget-all in seed 11000562
shape: batches
faults: [capped_list]
options: [probe_always]
ops:
  - {n: 2, kind: write, who: alice/a2/s1, around: true, items: [{text: 'yes'}, {text: lives beside Quillon harbour}]}
  - {n: 7, kind: write, who: alice/a1/s1, overlap: 0.015, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 10, kind: write, who: alice/a1/s2, overlap: 0, items: [{text: prefers jasmine tea before sunrise, level: session, ttl: 8}, {text: ok, level: session, ttl: 8}, {text: 'yes'}]}
  - {n: 16, kind: list, who: alice/a2/s1, overlap: 0.05}
  - {n: 19, kind: forget_all, who: alice/a2/s2, overlap: 0.05}
  - {n: 20, kind: search, who: alice/a1/s1, name: prefers jasmine tea before sunrise}
  - {n: 21, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 29, kind: pause, seconds: 6}
  - {n: 32, kind: forget_all, who: alice/a1/s2}
  - {n: 34, kind: write, who: alice/a1/s2, around: true, items: [{text: lives beside Quillon harbour}]}
strikes:
  - {op: 19, fault: stale_index, record: m2a, seconds: 1}
  - {op: 19, fault: stale_index, record: m7a, seconds: 8}
  - {op: 19, fault: resurrection, record: m10a, seconds: 0.5}
  - {op: 19, fault: stale_index, record: m10c, seconds: 8}
  - {op: 19, fault: resurrection, record: m10c, seconds: 0.5}
  - {op: 32, fault: stale_index, record: m21a, seconds: 1}
  - {op: 32, fault: resurrection, record: m21a, seconds: 12}
  - {op: 32, fault: stale_index, record: m10a, seconds: 1}
