found: law1-bulk-left in seed 25005088
shape: sliding
ops:
  - {n: 60, kind: write, who: alice/a1/s1, overlap: 0.015, items: [{text: ok, name: apple}]}
  - {n: 61, kind: search, who: alice/a1/s2, name: prefers jasmine tea before sunrise}
  - {n: 62, kind: write, who: alice/a2/s1, overlap: 0.05, items: [{text: 'yes', name: Apple, ttl: 3}]}
  - {n: 63, kind: pause, name: apple, seconds: 2}
  - {n: 64, kind: search, who: alice/a1/s1, name: prefers jasmine tea before sunrise yes ok lives beside Quillon harbour, renews: true}
  - {n: 67, kind: write, who: alice/a2/s1, overlap: 0, items: [{text: 'yes', name: Apple}]}
  - {n: 68, kind: erase_all, who: alice/a1/s1, overlap: 0.004}
  - {n: 69, kind: get, who: alice/a1/s1, name: apple}
strikes:
  - {op: 67, fault: stale_index, record: alice.notes/Apple, seconds: 1}
