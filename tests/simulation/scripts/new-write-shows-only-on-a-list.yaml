found: law2-destroyed-after-write in seed 18003000
shape: queued
timings: 10
ops:
  - {n: 29, kind: write, who: alice/a1/s1, items: [{text: ok, name: plum, level: session, ttl: 8}]}
  - {n: 34, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear, level: session, ttl: 8}]}
  - {n: 41, kind: pause, seconds: 6}
  - {n: 43, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: apple, level: session, ttl: 3}]}
  - {n: 45, kind: write, who: alice/a2/s1, around: true, items: [{text: ok, name: plum}]}
  - {n: 46, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 48, kind: pause, seconds: 1}
  - {n: 49, kind: write, who: alice/a1/s2, items: [{text: ok, name: apple, level: session, ttl: 8}]}
  - {n: 50, kind: forget, who: alice/a1/s2, name: apple}
  - {n: 52, kind: write, who: alice/a1/s1, around: true, items: [{text: prefers jasmine tea before sunrise, name: pear}]}
