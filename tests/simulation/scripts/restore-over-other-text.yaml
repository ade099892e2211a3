found: law2-destroyed-when-back in seed 9002154
shape: reference
ops:
  - {n: 30, kind: write, who: alice/a2/s1, items: [{text: 'yes', name: pear, level: session, ttl: 3}]}
  - {n: 34, kind: erase_all, who: alice/a2/s1}
  - {n: 37, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: pear, level: agent, aliases: [pref]}]}
  - {n: 38, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: apple, level: agent}]}
  - {n: 42, kind: forget, who: alice/a1/s1, name: pear}
  - {n: 46, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: Apple, level: agent}]}
  - {n: 50, kind: write, who: alice/a1/s1, around: true, items: [{text: 'yes', name: pear, level: agent}]}
  - {n: 56, kind: forget_all, who: alice/a1/s1}
  - {n: 61, kind: pause, seconds: 6}
  - {n: 62, kind: restore, who: alice/a1/s1, name: pear}
strikes:
  - {op: 34, fault: cursor_slips}
  - {op: 34, fault: cursor_slips}
  - {op: 34, fault: cursor_slips}
  - {op: 42, fault: resurrection, record: pear, seconds: 0.5}
  - {op: 56, fault: cursor_slips}
  - {op: 56, fault: resurrection, record: pear, seconds: 3}
  - {op: 56, fault: cursor_slips}
