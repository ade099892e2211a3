found: law3-forgotten-served in seed 12003631
shape: unstamped
ops:
  - {n: 52, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 53, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 55, kind: write, who: alice/a2/s1, items: [{text: ok, name: pear}]}
  - {n: 56, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 60, kind: write, who: alice/a1/s1, around: true, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 62, kind: erase_all, who: alice/a1/s1}
  - {n: 64, kind: heal}
  - {n: 65, kind: list, who: alice/a1/s1, seconds: 0.1}
strikes:
  - {op: 62, fault: resurrection, record: alice.notes/apple, seconds: 12}
