found: law1-bulk-left in seed 6004038
shape: private-linked
ops:
  - {n: 1, kind: write, who: ann/a1/s1, items: [{text: prefers jasmine tea before sunrise, name: plum}]}
  - {n: 2, kind: write, who: ann/a2/s2, items: [{text: 'yes', name: pear, type: episodic, refers: [plum]}]}
  - {n: 6, kind: erase_all, who: ann/a1/s1, items: [{text: prefers jasmine tea before sunrise}]}
