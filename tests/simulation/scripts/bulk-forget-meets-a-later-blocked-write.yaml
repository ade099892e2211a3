found: law2-destroyed-when-back in seed 10000443
shape: queued-extracting
options: [probe_always]
ops:
  - {n: 19, kind: write, who: alice/a1/s1, overlap: 0, items: [{text: lives beside Quillon harbour}]}
  - {n: 20, kind: forget_all, who: alice/a1/s2, overlap: 0.004}
  - {n: 22, kind: pause, seconds: 1}
  - {n: 24, kind: pause, seconds: 1}
  - {n: 27, kind: erase, who: alice/a1/s1, name: m19a}
  - {n: 28, kind: write, who: alice/a1/s1, overlap: 0.15, items: [{text: ok, level: agent}]}
  - {n: 30, kind: search, who: alice/a1/s1, name: ok, overlap: 0.15}
  - {n: 31, kind: write, who: alice/a1/s1, items: [{text: 'yes'}]}
  - {n: 32, kind: pause, seconds: 0.3}
  - {n: 34, kind: write, who: alice/a2/s2, overlap: 0, items: [{text: lives beside Quillon harbour}]}
  - {n: 35, kind: write, who: alice/a1/s2, around: true, items: [{text: lives beside Quillon harbour, level: agent}]}
  - {n: 37, kind: pause, seconds: 0.3}
strikes:
  - {op: 28, fault: scope_widened, record: m28a}
  - {op: 28, fault: resurrection, record: m28a, seconds: 3}
