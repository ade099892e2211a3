found: paged-twice in seed 13639
shape: unstamped
ops:
  - {n: 1, kind: write, who: alice/a2/s2, items: [{text: ok, name: Apple}]}
  - {n: 2, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: pear}]}
  - {n: 3, kind: write, who: alice/a2/s2, items: [{text: 'yes', name: fig}], around: true}
  - {n: 5, kind: write, who: alice/a1/s1, items: [{text: lives beside Quillon harbour, name: plum}]}
  - {n: 11, kind: forget, who: alice/a2/s2, name: pear}
  - {n: 26, kind: erase, who: alice/a2/s2, name: fig}
  - {n: 28, kind: list, who: alice/a1/s1, seconds: 0.4}
  - {n: 30, kind: write, who: alice/a1/s1, items: [{text: ok, name: pear}], around: true}
  - {n: 31, kind: write, who: alice/a1/s1, items: [{text: 'yes', name: fig}], around: true}
  - {n: 33, kind: list, who: alice/a1/s1, seconds: 0.1}
strikes:
  - {op: 1, fault: applied_late, request: own GET /store/items, seconds: 0.5}
  - {op: 11, fault: slow_reply, request: own GET /store/items, seconds: 0.4}
  - {op: 11, fault: ignored_delete, request: sent DELETE /store/items, record: alice.notes/pear}
  - {op: 11, fault: applied_late, request: own GET /store/items, seconds: 3}
  - {op: 11, fault: applied_late, request: own GET /store/items, times: 2, seconds: 1.2}
  - {op: 28, fault: applied_late, request: own POST /store/items/search, after: own POST /store/items/search, seconds: 3}
  - {op: 33, fault: applied_late, request: own GET /store/items, seconds: 6}
  - {op: 26, fault: applied_late, request: own GET /store/items, since: 1.5, seconds: 0.5}
