found: law2-destroyed-after-forget in seed 28003761
shape: linked
options: [cascade]
ops:
  - {n: 19, kind: write, who: bob/a1/s1, items: [{text: ok, name: apple, refers: [plum]}]}
  - {n: 23, kind: write, who: bob/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: plum, refers: [pear], type: semantic}]}
  - {n: 25, kind: write, who: bob/a2/s1, items: [{text: lives beside Quillon harbour, name: plum, level: agent, ttl: 3, refers: [apple, plum]}]}
  - {n: 27, kind: forget, who: bob/a2/s1, name: pear}
strikes:
  - {op: 25, fault: ttl_dropped, record: plum}
