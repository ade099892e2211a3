found: law2-destroyed-after-write in seed 28002688
shape: reference
options: [exclusive]
ops:
  - {n: 45, kind: write, who: alice/a1/s1, items: [{text: ok, name: Apple}]}
  - {n: 50, kind: write, who: alice/a2/s1, items: [{text: ok, name: Apple, level: agent}]}
  - {n: 52, kind: write, who: alice/a2/s1, items: [{text: ok, name: Apple, level: session, ttl: 8}]}
strikes:
  - {op: 50, fault: dropped_overwrite, record: Apple}
  - {op: 52, fault: dropped_overwrite, record: Apple}
