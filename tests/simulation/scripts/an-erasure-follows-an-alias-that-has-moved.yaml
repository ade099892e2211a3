found: law1-record-left in seed 6004446
shape: reference
habits: [aliases_move]
ops:
  - {n: 0, kind: write, who: alice/a2/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: apple, level: agent, aliases: [pref]}]}
  - {n: 4, kind: write, who: alice/a2/s2, around: true, items: [{text: ok, name: plum, aliases: [pref]}]}
  - {n: 22, kind: update, who: alice/a2/s2, name: apple, items: [{text: 'yes'}]}
  - {n: 23, kind: erase, who: alice/a1/s1, name: pref}
