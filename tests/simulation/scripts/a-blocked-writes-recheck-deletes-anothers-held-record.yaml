found: held-destroyed in seed 200030
shape: private-linked
ops:
  - {n: 13, kind: write, who: anna/a1/s2, items: [{text: lives beside Quillon harbour, name: pear, level: agent}]}
  - {n: 17, kind: hold, who: anna/a1/s1}
  - {n: 27, kind: write, who: ann/a1/s2, items: [{text: 'yes', name: pear}]}
  - {n: 30, kind: write, who: anna/a1/s2, items: [{text: lives beside Quillon harbour, name: pear}], around: true}
strikes:
  - {op: 13, fault: scope_widened, record: pear}
  - {op: 27, fault: scope_widened, record: pear}
  - {op: 30, fault: scope_widened, record: pear}
