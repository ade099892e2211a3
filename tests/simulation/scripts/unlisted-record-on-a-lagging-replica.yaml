found: law2-destroyed-unlisted-after-forget-all in seed 14000280
shape: reference
lag: 1
ops:
  - {n: 20, kind: write, who: alice/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: pear}]}
  - {n: 30, kind: forget_all, who: alice/a1/s2, overlap: 0.05}
  - {n: 34, kind: write, who: alice/a1/s1, items: [{text: ok, name: fig, aliases: [pref]}]}
  - {n: 35, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
strikes:
  - {op: 30, fault: resurrection, record: pear, seconds: 12}
  - {op: 30, fault: resurrection, record: plum, seconds: 0.5}
