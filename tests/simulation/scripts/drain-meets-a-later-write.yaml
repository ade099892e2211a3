found: law2-destroyed-after-drain in seed 17000447
shape: linked
lag: 0.1
timings: 8
ops:
  - {n: 41, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: fig}]}
  - {n: 43, kind: forget, who: alice/a1/s2, name: fig}
  - {n: 51, kind: write, who: alice/a1/s1, around: true, items: [{text: ok, name: fig}]}
  - {n: 54, kind: drain, who: alice/a1/s2}
strikes:
  - {op: 43, fault: ignored_delete, record: fig, times: 3}
  - {op: 54, fault: ignored_delete, record: fig}
