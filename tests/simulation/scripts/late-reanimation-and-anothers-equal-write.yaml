found: law2-destroyed-after-write in seed 28003768
shape: prefixed
options: [strict]
ops:
  - {n: 3, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear}]}
  - {n: 5, kind: forget, who: alice/a1/s1, name: pear}
  - {n: 27, kind: write, who: alice/a2/s2, overlap: 0, items: [{text: ok, name: Apple}]}
  - {n: 28, kind: get, who: alice/a2/s2, name: Apple}
  - {n: 29, kind: write, who: alice/a2/s2, around: true, items: [{text: ok, name: Apple}]}
