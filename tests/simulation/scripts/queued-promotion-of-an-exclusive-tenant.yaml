found: law4-expiry-not-deleted in seed 18002342
shape: queued
options: [exclusive]
ops:
  - {n: 32, kind: write, who: bob/a2/s1, items: [{text: 'yes', name: pear, level: session, ttl: 3}]}
  - {n: 33, kind: write, who: alice/a2/s1, items: [{text: ok, name: plum, level: session, ttl: 8}]}
  - {n: 34, kind: pause, seconds: 2}
strikes:
  - {op: 33, fault: ttl_dropped, record: plum}
