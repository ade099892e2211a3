found: law2-destroyed-when-back in seed 27005256
shape: private-linked
habits: [short_pages]
ops:
  - {n: 26, kind: write, who: ann/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: lime, level: agent, type: semantic}]}
  - {n: 31, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 36, kind: write, who: ann/a2/s1, items: [{text: lives beside Quillon harbour, name: fig}]}
  - {n: 38, kind: erase_all, who: ann/a1/s2, overlap: 0.004}
  - {n: 39, kind: hold, who: ann/a1/s1}
  - {n: 40, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: plum, type: semantic}]}
  - {n: 43, kind: forget_all, who: ann/a1/s2}
  - {n: 61, kind: heal}
  - {n: 67, kind: release, who: ann/a2/s2}
  - {n: 68, kind: pause, seconds: 90}
strikes:
  - {op: 43, fault: ignored_delete, record: plum}
  - {op: 43, fault: resurrection, record: fig, seconds: 0.5}
