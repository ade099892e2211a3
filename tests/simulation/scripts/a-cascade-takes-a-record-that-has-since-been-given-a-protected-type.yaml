found: law2-destroyed-after-forget in seed 1577
shape: linked
options: [cascade]
ops:
  - {n: 13, kind: write, who: bob/a1/s1, items: [{text: 'yes', name: lime, refers: [fig]}]}
  - {n: 42, kind: write, who: bob/a2/s1, items: [{text: lives beside Quillon harbour, name: lime, refers: [fig, lime], type: semantic}], around: true}
  - {n: 43, kind: forget, who: bob/a2/s2, name: fig}
