found: law1-bulk-left in seed 30002280
shape: reference
lag: 3
ops:
  - {n: 4, kind: write, who: bob/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
  - {n: 26, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, level: agent}]}
  - {n: 35, kind: write, who: bob/a1/s1, items: [{text: 'yes', name: pear, ttl: 3}]}
  - {n: 39, kind: erase_all, who: bob/a1/s1}
strikes:
  - {op: 35, fault: stale_index, record: pear, seconds: 20}
