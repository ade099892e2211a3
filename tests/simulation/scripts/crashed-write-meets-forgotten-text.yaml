found: law2-destroyed-after-write in seed 13002331
shape: private-extracting
faults: [crash]
habits: [deduplicates]
options: [strict]
ops:
  - {n: 15, kind: write, who: anna/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 40, kind: write, who: anna/a2/s1, around: true, items: [{text: prefers jasmine tea before sunrise}, {text: ok}]}
  - {n: 41, kind: write, who: anna/a2/s1, overlap: 0.15, items: [{text: prefers jasmine tea before sunrise}, {text: ok}]}
  - {n: 45, kind: crash, who: anna/a1/s1, seconds: 0.3, fuse: 11}
  - {n: 47, kind: pause, seconds: 0.3}
  - {n: 51, kind: erase, who: anna/a2/s1, name: m40b}
  - {n: 52, kind: write, who: anna/a1/s1, around: true, items: [{text: ok}]}
strikes:
  - {op: 15, fault: vendor_down, request: sent POST /memories}
