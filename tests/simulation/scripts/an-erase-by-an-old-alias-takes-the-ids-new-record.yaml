found: law2-destroyed-after-erase in seed 737
shape: reference
options: [delete_at_vendor]
ops:
  - {n: 2, kind: write, who: alice/a1/s2, items: [{text: lives beside Quillon harbour, name: apple, aliases: [home]}], around: true}
  - {n: 7, kind: forget, who: alice/a1/s2, name: home}
  - {n: 8, kind: write, who: alice/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: Apple}]}
  - {n: 9, kind: erase, who: alice/a2/s1, name: home}
