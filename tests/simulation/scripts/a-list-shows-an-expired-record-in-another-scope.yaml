found: law2-destroyed-after-write in seed 31001650
shape: queued
timings: 13
ops:
  - {n: 4, kind: forget, who: alice/a1/s2, name: plum}
  - {n: 5, kind: pause, seconds: 0.3}
  - {n: 12, kind: forget, who: alice/a1/s1, name: pear}
  - {n: 13, kind: erase_all, who: alice/a2/s2}
  - {n: 35, kind: search, who: alice/a1/s2, name: ok prefers jasmine tea before sunrise lives beside Quillon harbour}
  - {n: 36, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 47, kind: write, who: alice/a2/s2, items: [{text: ok, name: pear}]}
  - {n: 48, kind: get, who: alice/a1/s2, name: apple}
  - {n: 49, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: plum, level: session, ttl: 8}]}
  - {n: 50, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple, level: session, ttl: 8}]}
  - {n: 53, kind: erase, who: alice/a1/s2, name: apple}
  - {n: 56, kind: erase, who: alice/a1/s2, name: apple}
  - {n: 60, kind: backfill, who: alice/a1/s2}
  - {n: 61, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 62, kind: pause, seconds: 1}
  - {n: 63, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 64, kind: backfill, who: alice/a1/s1}
  - {n: 65, kind: write, who: alice/a1/s2, around: true, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
strikes:
  - {op: 53, fault: stale_index, record: apple, seconds: 8}
