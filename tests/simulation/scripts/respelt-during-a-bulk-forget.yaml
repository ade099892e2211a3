found: needless-refusal in seed 12000576
shape: reference
options: [probe_always]
timings: 7
ops:
  - {n: 2, kind: forget_all, who: alice/a1/s1, overlap: 0.004}
  - {n: 5, kind: write, who: alice/a1/s1, overlap: 0.015, items: [{text: ok, name: Apple, aliases: [pref]}]}
  - {n: 6, kind: search, who: alice/a2/s1, name: lives beside Quillon harbour}
  - {n: 15, kind: forget_all, who: alice/a2/s1, overlap: 0}
  - {n: 16, kind: get, who: alice/a1/s1, name: pref, overlap: 0.15}
  - {n: 18, kind: write, who: alice/a1/s1, items: [{text: ok, name: apple, level: session, ttl: 3}]}
