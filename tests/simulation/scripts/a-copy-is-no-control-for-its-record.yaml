found: law1-record-left in seed 24000785
shape: reference
faults: [alias_copies, case_sensitive]
habits: [short_pages]
ops:
  - {n: 3, kind: write, who: alice/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 8, kind: write, who: alice/a1/s2, items: [{text: ok, name: pear}]}
  - {n: 12, kind: write, who: alice/a1/s2, items: [{text: ok, name: apple, aliases: [home]}]}
  - {n: 13, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, aliases: [pref]}]}
  - {n: 14, kind: forget, who: alice/a2/s1, name: pref}
  - {n: 15, kind: search, who: alice/a2/s1, name: ok lives beside Quillon harbour prefers jasmine tea before sunrise yes}
  - {n: 16, kind: forget, who: alice/a1/s2, name: home}
  - {n: 18, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise, name: pear, aliases: [pref]}]}
  - {n: 19, kind: list, who: alice/a2/s2}
  - {n: 20, kind: backfill, who: alice/a1/s1}
  - {n: 21, kind: forget, who: alice/a2/s1, name: pref}
  - {n: 22, kind: list, who: alice/a1/s1}
  - {n: 30, kind: forget, who: alice/a2/s1, name: pear}
strikes:
  - {op: 13, fault: stale_index, record: pear, seconds: 30}
  - {op: 14, fault: stale_index, record: pref, seconds: 1}
