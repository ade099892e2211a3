found: law2-destroyed-after-write in seed 7004940
shape: private-linked
ops:
  - {n: 52, kind: write, who: ann/a1/s1, items: [{text: ok, name: apple, ttl: 3}]}
  - {n: 65, kind: hold, who: ann/a1/s2}
  - {n: 67, kind: write, who: ann/a1/s1, items: [{text: lives beside Quillon harbour, name: apple}]}
  - {n: 69, kind: write, who: ann/a1/s1, around: true, items: [{text: ok, name: apple}]}
  - {n: 76, kind: release, who: ann/a2/s2}
strikes:
  - {op: 52, fault: scope_widened, record: apple}
  - {op: 67, fault: scope_widened, record: apple}
  - {op: 69, fault: scope_widened, record: apple}
