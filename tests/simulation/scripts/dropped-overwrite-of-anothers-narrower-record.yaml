found: law2-destroyed-after-write in seed 25004784
shape: reference
ops:
  - {n: 10, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 41, kind: write, who: alice/a1/s1, around: true, items: [{text: 'yes', name: pear, level: agent}]}
  - {n: 43, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear, ttl: 3}]}
strikes:
  - {op: 43, fault: dropped_overwrite, record: pear}
