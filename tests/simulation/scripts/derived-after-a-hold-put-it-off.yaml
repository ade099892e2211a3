found: law2-destroyed-after-forget in seed 10000744
shape: private-linked
ops:
  - {n: 36, kind: write, who: ann/a2/s1, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 37, kind: write, who: ann/a2/s2, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 39, kind: write, who: ann/a1/s2, overlap: 0.015, items: [{text: lives beside Quillon harbour, name: plum, refers: [apple]}]}
  - {n: 41, kind: forget, who: ann/a2/s2, name: apple, mode: erase, overlap: 0.05}
  - {n: 60, kind: hold, who: ann/a2/s2}
  - {n: 61, kind: write, who: ann/a1/s1, overlap: 0.004, items: [{text: lives beside Quillon harbour, name: apple, refers: [plum]}]}
  - {n: 62, kind: heal}
  - {n: 68, kind: release, who: ann/a2/s2}
  - {n: 69, kind: pause, seconds: 90}
strikes:
  - {op: 39, fault: scope_widened, record: plum}
  - {op: 41, fault: stale_index, record: apple, seconds: 30}
  - {op: 39, fault: stale_index, record: plum, seconds: 1}
