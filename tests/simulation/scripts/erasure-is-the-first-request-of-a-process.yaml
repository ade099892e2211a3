found: law1-bulk-left in seed 27003421
shape: private-keyvalue
faults: [crash]
options: [two_gateways]
skews: [0, -90, 0]
ops:
  - {n: 29, kind: write, who: anna/a1/s1, items: [{text: ok, name: Apple}]}
  - {n: 30, kind: forget, who: anna/a1/s1, name: Apple}
  - {n: 31, kind: write, who: anna/a1/s1, items: [{text: 'yes', name: fig}]}
  - {n: 34, kind: get, who: anna/a1/s2, name: fig, gateway: 1}
  - {n: 35, kind: erase_all, who: anna/a1/s2, gateway: 1}
strikes:
  - {op: 34, fault: crash_before, request: sent GET}
