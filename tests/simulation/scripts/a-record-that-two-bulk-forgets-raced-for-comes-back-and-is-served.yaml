found: law3-forgotten-served in seed 1194
shape: extracting
ops:
  - {n: 49, kind: write, who: bob/a1/s2, items: [{text: ok}, {text: lives beside Quillon harbour}]}
  - {n: 55, kind: forget_all, who: bob/a1/s2}
  - {n: 60, kind: write, who: bob/a2/s2, items: [{text: 'yes', level: agent}], around: true}
  - {n: 61, kind: erase_all, who: bob/a1/s1}
  - {n: 71, kind: heal}
  - {n: 76, kind: list, who: bob/a1/s1}
strikes:
  - {op: 55, fault: resurrection, record: m60a, seconds: 12}
  - {op: 55, fault: slow_reply, request: own GET /memories/m49a, seconds: 0.2, starts: 60}
