found: law2-destroyed-after-update in seed 10001458
shape: private-linked
lag: 0.1
ops:
  - {n: 42, kind: write, who: ann/a1/s2, items: [{text: lives beside Quillon harbour, name: pear, ttl: 3}]}
  - {n: 55, kind: write, who: ann/a2/s1, around: true, items: [{text: ok, name: pear, level: agent}]}
  - {n: 56, kind: update, who: ann/a2/s1, name: pear, items: [{text: lives beside Quillon harbour}]}
