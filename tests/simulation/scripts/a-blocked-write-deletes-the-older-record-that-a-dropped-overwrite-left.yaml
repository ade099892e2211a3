found: law2-destroyed-after-write in seed 3100216
shape: reference
ops:
  - {n: 10, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear}], around: true}
  - {n: 11, kind: pause, seconds: 1}
  - {n: 21, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear, level: session, ttl: 3}]}
strikes:
  - {op: 21, fault: dropped_overwrite}
