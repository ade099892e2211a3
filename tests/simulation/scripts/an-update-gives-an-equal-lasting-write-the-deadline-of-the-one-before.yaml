found: law2-destroyed-after-update in seed 4101356
shape: reference
ops:
  - {n: 8, kind: write, who: alice/a1/s1, items: [{text: ok, name: Apple, ttl: 3}]}
  - {n: 11, kind: write, who: alice/a1/s1, items: [{text: ok, name: Apple}], around: true}
  - {n: 13, kind: update, who: alice/a1/s1, name: Apple, items: [{text: 'yes'}]}
  - {n: 14, kind: pause, seconds: 10}
