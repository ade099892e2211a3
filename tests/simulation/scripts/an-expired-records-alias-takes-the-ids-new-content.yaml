found: law2-destroyed-after-forget in seed 7001484
shape: reference
ops:
  - {n: 42, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: fig, level: session, ttl: 3, aliases: [pref]}]}
  - {n: 51, kind: pause, seconds: 6}
  - {n: 63, kind: write, who: alice/a1/s1, around: true, items: [{text: lives beside Quillon harbour, name: fig}]}
  - {n: 64, kind: forget, who: alice/a1/s2, name: pref}
