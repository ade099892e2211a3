found: law2-destroyed-after-erase in seed 4101412
shape: reference
timings: 8
faults: [alias_copies]
ops:
  - {n: 41, kind: write, who: alice/a1/s1, items: [{text: ok, name: plum, level: agent, aliases: [home]}]}
  - {n: 43, kind: forget, who: alice/a1/s1, name: plum, mode: erase, overlap: 0}
  - {n: 44, kind: erase, who: alice/a1/s2, name: home, overlap: 0.12}
  - {n: 48, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: plum, level: agent}], around: true}
  - {n: 49, kind: pause, seconds: 10}
