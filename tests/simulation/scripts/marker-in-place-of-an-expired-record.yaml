found: law3-marker-served in seed 11002922
shape: reference
timings: 6
ops:
  - {n: 28, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple, ttl: 3}]}
  - {n: 31, kind: write, who: alice/a2/s1, around: true, overlap: 0.004, items: [{text: prefers jasmine tea before sunrise, name: apple, aliases: [pref]}]}
  - {n: 32, kind: forget, who: alice/a2/s1, name: pref}
  - {n: 33, kind: pause, seconds: 6}
  - {n: 36, kind: list, who: alice/a1/s1}
