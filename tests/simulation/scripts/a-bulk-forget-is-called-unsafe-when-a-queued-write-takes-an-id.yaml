found: needless-refusal in seed 3300144
shape: queued
timings: 8
ops:
  - {n: 0, kind: write, who: alice/a2/s1, items: [{text: ok, name: fig}], around: true}
  - {n: 1, kind: pause, seconds: 3}
  - {n: 17, kind: write, who: bob/a2/s2, items: [{text: ok, name: fig}]}
  - {n: 27, kind: forget_all, who: alice/a2/s1}
