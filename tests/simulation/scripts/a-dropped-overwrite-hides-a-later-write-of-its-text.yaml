found: bystander-hidden in seed 2829
shape: keyvalue
ops:
  - {n: 19, kind: write, who: alice/a2/s2, items: [{text: ok, name: apple}]}
  - {n: 20, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}]}
  - {n: 26, kind: forget, who: alice/a1/s1, name: apple}
  - {n: 35, kind: write, who: alice/a2/s1, items: [{text: ok, name: apple}], around: true}
  - {n: 52, kind: list, who: alice/a2/s2}
  - {n: 53, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, name: apple}], around: true}
  - {n: 56, kind: list, who: alice/a2/s1, seconds: 0.1}
strikes:
  - {op: 20, fault: dropped_overwrite, record: alice.notes/apple}
