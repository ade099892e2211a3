found: law2-destroyed-after-write in seed 13004342
shape: queued
options: [strict]
ops:
  - {n: 15, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear}]}
  - {n: 21, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: pear, ttl: 3}]}
  - {n: 22, kind: write, who: alice/a2/s1, around: true, items: [{text: lives beside Quillon harbour, name: pear}]}
strikes:
  - {op: 21, fault: stale_index, record: pear, seconds: 1}
