found: export-of-another in seed 3540
shape: private-linked
ops:
  - {n: 15, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: fig}], around: true}
  - {n: 19, kind: forget, who: ann/a1/s2, name: fig}
  - {n: 60, kind: write, who: anna/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: fig, level: agent}], around: true}
  - {n: 66, kind: heal}
  - {n: 75, kind: find, who: ann/a2/s2}
strikes:
  - {op: 15, fault: scope_widened, record: fig}
  - {op: 60, fault: scope_widened, record: fig}
