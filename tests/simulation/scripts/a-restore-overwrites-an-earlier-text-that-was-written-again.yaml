found: law2-destroyed-after-restore in seed 5001680
shape: linked
ops:
  - {n: 5, kind: write, who: alice/a1/s1, items: [{text: ok, name: apple}]}
  - {n: 19, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: apple}]}
  - {n: 59, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 63, kind: update, who: alice/a2/s2, name: apple, items: [{text: ok}], around: true}
  - {n: 64, kind: restore, who: alice/a1/s1, name: apple}
