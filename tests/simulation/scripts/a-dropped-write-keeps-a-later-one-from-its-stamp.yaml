found: law2-destroyed-after-write in seed 6004946
shape: sliding
options: [exclusive]
ops:
  - {n: 36, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: pear}]}
  - {n: 42, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, ttl: 3}]}
  - {n: 52, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: pear}]}
  - {n: 62, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, ttl: 3}]}
strikes:
  - {op: 42, fault: dropped_overwrite, record: alice.notes/pear}
  - {op: 62, fault: dropped_overwrite, record: alice.notes/pear}
