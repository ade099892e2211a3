found: law2-destroyed-after-write in seed 3000124
shape: queued
ops:
  - {n: 50, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: pear, level: session, ttl: 8}]}
  - {n: 53, kind: write, who: bob/a1/s2, items: [{text: lives beside Quillon harbour, name: pear}], around: true}
