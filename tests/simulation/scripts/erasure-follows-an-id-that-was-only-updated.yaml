found: law2-destroyed-after-erase-all in seed 26004116
shape: private-linked
ops:
  - {n: 4, kind: update, who: ann/a2/s2, name: nothing, items: [{text: prefers jasmine tea before sunrise}]}
  - {n: 10, kind: write, who: anna/a1/s2, items: [{text: lives beside Quillon harbour, name: apple, level: agent, refers: [nothing], type: semantic}]}
  - {n: 11, kind: erase_all, who: ann/a1/s1}
strikes:
  - {op: 4, fault: lost_reply, request: sent PATCH /v1/memories/nothing}
  - {op: 4, fault: slow_request, request: own GET /v1/memories/nothing/meta, seconds: 0.4}
  - {op: 11, fault: slow_reply, request: own GET /v1/memories, seconds: 0.4}
  - {op: 11, fault: lost_reply, request: own DELETE /v1/memories/nothing, since: 0.26}
  - {op: 11, fault: slow_request, request: own GET /v1/memories, since: 0.57, seconds: 0.4}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/nothing, since: 0.6}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/nothing, since: 0.66}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/nothing, since: 0.74}
  - {op: 11, fault: lost_reply, request: own GET /v1/memories/nothing, since: 1.03}
