found: law2-destroyed-after-forget in seed 8000784
shape: reference
faults: [case_sensitive]
ops:
  - {n: 49, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: Apple}]}
  - {n: 50, kind: write, who: alice/a1/s2, items: [{text: ok, name: apple, aliases: [home]}]}
  - {n: 56, kind: forget, who: alice/a2/s1, name: home}
  - {n: 61, kind: forget, who: alice/a1/s2, name: home}
