found: law3-forgotten-served in seed 13004147
shape: linked
ops:
  - {n: 53, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
  - {n: 62, kind: write, who: bob/a2/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
  - {n: 65, kind: forget, who: bob/a2/s1, name: plum}
  - {n: 66, kind: heal}
  - {n: 71, kind: list, who: bob/a1/s1}
strikes:
  - {op: 53, fault: scope_widened, record: plum}
  - {op: 65, fault: resurrection, record: plum, seconds: 3}
