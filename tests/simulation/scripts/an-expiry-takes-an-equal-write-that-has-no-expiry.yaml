found: law2-destroyed-after-write in seed 6001542
shape: queued
ops:
  - {n: 1, kind: write, who: alice/a2/s1, items: [{text: ok, name: plum, ttl: 8}]}
  - {n: 2, kind: pause, seconds: 3}
  - {n: 3, kind: write, who: alice/a2/s1, items: [{text: ok, name: plum}], around: true}
  - {n: 4, kind: pause, seconds: 20}
