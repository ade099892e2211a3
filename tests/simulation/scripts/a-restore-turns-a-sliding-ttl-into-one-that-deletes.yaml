found: law2-destroyed-on-a-sliding-ttl in seed 3000089
shape: keyvalue
ops:
  - {n: 28, kind: write, who: bob/a1/s1, items: [{text: ok, name: pear, ttl: 8}]}
  - {n: 44, kind: forget, who: bob/a1/s2, name: pear}
  - {n: 55, kind: restore, who: bob/a1/s2, name: pear}
