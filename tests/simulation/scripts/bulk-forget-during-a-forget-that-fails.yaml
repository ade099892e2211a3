found: law1-bulk-left in seed 25000918
shape: private-linked
lag: 1
ops:
  - {n: 19, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: fig, level: agent}]}
  - {n: 35, kind: write, who: ann/a2/s2, items: [{text: 'yes', name: pear}]}
  - {n: 40, kind: forget_all, who: ann/a1/s1, overlap: 0.004}
  - {n: 41, kind: forget, who: ann/a2/s2, name: pear}
strikes:
  - {op: 41, fault: stale_index, record: pear, seconds: 8}
