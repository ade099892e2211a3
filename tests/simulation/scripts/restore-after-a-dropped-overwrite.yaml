found: law2-destroyed-after-restore in seed 17004778
shape: reference
ops:
  - {n: 1, kind: write, who: alice/a1/s1, around: true, items: [{text: 'yes', name: pear}]}
  - {n: 4, kind: write, who: alice/a1/s2, items: [{text: 'yes', name: pear, level: session, ttl: 8}]}
  - {n: 6, kind: forget, who: alice/a1/s2, name: pear}
  - {n: 12, kind: search, who: bob/a1/s1, name: lives beside Quillon harbour, overlap: 0.15}
  - {n: 14, kind: restore, who: alice/a1/s2, name: pear}
strikes:
  - {op: 4, fault: dropped_overwrite, record: pear}
  - {op: 6, fault: ignored_delete, record: pear}
  - {op: 6, fault: cursor_slips}
