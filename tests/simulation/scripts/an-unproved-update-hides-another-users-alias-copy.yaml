found: live-record-hidden in seed 2212
shape: reference
faults: [alias_copies]
habits: [aliases_move]
ops:
  - {n: 1, kind: write, who: bob/a2/s1, items: [{text: lives beside Quillon harbour, name: plum, aliases: [home]}], around: true}
  - {n: 5, kind: update, who: bob/a2/s1, name: plum, items: [{text: 'yes'}]}
  - {n: 11, kind: update, who: bob/a2/s1, name: home, items: [{text: ok}]}
  - {n: 14, kind: write, who: bob/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: plum, aliases: [home]}]}
  - {n: 15, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, aliases: [home]}]}
  - {n: 20, kind: search, who: alice/a1/s1, name: ok}
