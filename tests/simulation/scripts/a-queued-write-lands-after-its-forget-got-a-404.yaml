found: law3-forgotten-served in seed 2
shape: queued
ops:
  - {n: 49, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: plum, level: session, ttl: 3}]}
  - {n: 50, kind: forget, who: alice/a1/s1, name: plum}
  - {n: 52, kind: pause, seconds: 1}
  - {n: 56, kind: list, who: alice/a1/s1}
