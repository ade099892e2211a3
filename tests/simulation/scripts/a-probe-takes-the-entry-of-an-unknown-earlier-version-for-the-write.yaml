found: law2-destroyed-after-write in seed 3467
shape: linked
options: [probe_always]
ops:
  - {n: 0, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear}], around: true}
  - {n: 16, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, level: agent}]}
strikes:
  - {op: 16, fault: stale_index, record: pear, seconds: 1}
