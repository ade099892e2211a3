found: law2-destroyed-after-erase in seed 760
shape: keyvalue
ops:
  - {n: 23, kind: write, who: alice/a2/s2, items: [{text: lives beside Quillon harbour, name: pear}]}
  - {n: 24, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear}]}
  - {n: 27, kind: erase, who: alice/a1/s1, name: pear}
  - {n: 36, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: pear}], around: true}
strikes:
  - {op: 24, fault: dropped_overwrite, record: alice.notes/pear}
