found: law2-destroyed-unlisted-after-erase-all in seed 18003738
shape: extracting
faults: [capped_list]
ops:
  - {n: 40, kind: write, who: alice/a2/s1, items: [{text: ok}, {text: prefers jasmine tea before sunrise}]}
  - {n: 44, kind: write, who: alice/a2/s1, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 45, kind: erase_all, who: alice/a2/s1, overlap: 0.015}
  - {n: 46, kind: write, who: alice/a1/s1, items: [{text: ok}]}
  - {n: 51, kind: write, who: alice/a1/s1, items: [{text: 'yes'}]}
  - {n: 53, kind: write, who: alice/a1/s1, around: true, items: [{text: 'yes'}, {text: ok, level: agent}]}
  - {n: 57, kind: search, who: alice/a2/s2, name: lives beside Quillon harbour yes prefers jasmine tea before sunrise ok}
