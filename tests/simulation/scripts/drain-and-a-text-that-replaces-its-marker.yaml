found: law2-destroyed-when-back in seed 29001625
shape: linked
lag: 0.3
ops:
  - {n: 38, kind: write, who: alice/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: pear}]}
  - {n: 57, kind: write, who: alice/a2/s2, items: [{text: prefers jasmine tea before sunrise, name: plum, level: session, ttl: 3}]}
  - {n: 58, kind: forget, who: alice/a2/s1, name: pear}
  - {n: 59, kind: drain, who: alice/a1/s2}
strikes:
  - {op: 58, fault: resurrection, record: pear, seconds: 0.5}
