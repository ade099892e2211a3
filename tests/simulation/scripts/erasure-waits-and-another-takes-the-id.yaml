found: law2-destroyed-after-erase-all in seed 9000482
shape: queued
ops:
  - {n: 0, kind: write, who: alice/a2/s2, around: true, items: [{text: ok, name: pear}]}
  - {n: 1, kind: write, who: alice/a1/s2, around: true, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 3, kind: pause, seconds: 4}
  - {n: 4, kind: write, who: bob/a1/s2, around: true, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 5, kind: forget_all, who: alice/a1/s1}
  - {n: 8, kind: write, who: alice/a2/s2, items: [{text: ok, name: apple, level: session, ttl: 3}]}
  - {n: 12, kind: erase_all, who: alice/a1/s1}
strikes:
  - {op: 1, fault: stale_index, record: pear, seconds: 8}
  - {op: 12, fault: stale_index, record: apple, seconds: 8}
