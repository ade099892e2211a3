found: law3-forgotten-served in seed 3000274
shape: extracting
habits: [deduplicates, rewrites]
ops:
  - {n: 12, kind: write, who: alice/a2/s1, items: [{text: lives beside Quillon harbour, level: agent}]}
  - {n: 17, kind: update, who: alice/a2/s1, name: m12a, items: [{text: ok}]}
  - {n: 41, kind: erase_all, who: alice/a2/s1}
  - {n: 44, kind: write, who: alice/a2/s2, items: [{text: ok, level: agent}]}
  - {n: 46, kind: write, who: alice/a2/s2, items: [{text: ok, level: agent}]}
  - {n: 48, kind: list, who: alice/a1/s1}
strikes:
  - {op: 41, fault: ignored_delete, record: m12a, times: 3}
