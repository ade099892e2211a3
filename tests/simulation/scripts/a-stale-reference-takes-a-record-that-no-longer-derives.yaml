found: law2-destroyed-after-forget in seed 6002509
shape: linked
ops:
  - {n: 4, kind: write, who: alice/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: lime, refers: [apple, fig]}]}
  - {n: 7, kind: search, who: bob/a1/s2, name: prefers jasmine tea before sunrise}
  - {n: 14, kind: write, who: bob/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: lime, refers: [apple, pear]}]}
  - {n: 21, kind: forget, who: alice/a2/s1, name: fig, mode: erase}
strikes:
  - {op: 4, fault: scope_widened, record: lime}
  - {op: 14, fault: scope_widened, record: lime}
