found: law2-destroyed-after-write in seed 5004790
shape: reference
options: [exclusive]
ops:
  - {n: 30, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: pear}]}
  - {n: 32, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear, level: session, ttl: 3}]}
strikes:
  - {op: 32, fault: dropped_overwrite, record: pear}
