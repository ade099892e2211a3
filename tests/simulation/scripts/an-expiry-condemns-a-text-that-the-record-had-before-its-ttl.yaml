found: law2-destroyed-after-write in seed 1362
shape: linked
ops:
  - {n: 28, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: pear}]}
  - {n: 30, kind: update, who: alice/a1/s2, name: pear, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 36, kind: write, who: alice/a2/s1, items: [{text: 'yes', name: pear, level: session, ttl: 3}]}
  - {n: 42, kind: pause, seconds: 6}
  - {n: 52, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: pear}], around: true}
