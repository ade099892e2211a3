found: law2-destroyed-after-erase-all in seed 900015
shape: private-keyvalue
timings: 8
ops:
  - {n: 19, kind: write, who: anna/a1/s2, items: [{text: ok, name: plum, ttl: 8}]}
  - {n: 40, kind: erase_all, who: anna/a2/s1}
  - {n: 43, kind: hold, who: anna/a2/s1, items: [{text: ok}]}
  - {n: 44, kind: write, who: ann/a2/s1, items: [{text: 'yes', name: pear}], around: true, overlap: 0.15}
  - {n: 53, kind: write, who: anna/a1/s1, items: [{text: 'yes', name: plum}], around: true}
  - {n: 66, kind: heal}
  - {n: 78, kind: release, who: anna/a2/s2}
  - {n: 79, kind: pause, seconds: 90}
strikes:
  - {op: 40, request: own POST /threads/search, starts: 43}
