found: law2-destroyed-unlisted-after-write in seed 31004657
shape: queued-extracting
faults: [redis_outage]
habits: [deduplicates, merges, rewrites]
options: [exclusive, probe_always, two_gateways]
timings: 16
ops:
  - {n: 3, kind: write, who: alice/a1/s1, gateway: 1, items: [{text: 'yes', ttl: 3}]}
  - {n: 4, kind: pause, seconds: 0.3, gateway: 1}
  - {n: 5, kind: forget, who: alice/a1/s1, name: m3a}
  - {n: 8, kind: search, who: alice/a1/s1, name: yes lives beside Quillon harbour prefers jasmine tea before sunrise}
  - {n: 10, kind: write, who: bob/a2/s1, gateway: 1, items: [{text: lives beside Quillon harbour, level: agent}]}
  - {n: 12, kind: write, who: bob/a1/s1, items: [{text: lives beside Quillon harbour, level: agent}]}
  - {n: 15, kind: pause, seconds: 1}
  - {n: 17, kind: write, who: alice/a1/s2, gateway: 1, items: [{text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 19, kind: get, who: bob/a2/s1, name: m10a}
  - {n: 20, kind: write, who: alice/a1/s2, items: [{text: prefers jasmine tea before sunrise, level: agent}]}
  - {n: 21, kind: write, who: bob/a2/s1, items: [{text: 'yes', ttl: 3}]}
  - {n: 22, kind: write, who: bob/a1/s1, items: [{text: 'yes', level: agent}]}
  - {n: 31, kind: erase_all, who: alice/a1/s2}
  - {n: 32, kind: write, who: bob/a2/s1, gateway: 1, items: [{text: 'yes'}, {text: lives beside Quillon harbour, level: agent}]}
  - {n: 34, kind: redis_outage, who: alice/a2/s2, seconds: 1, fuse: 1, gateway: 1}
  - {n: 35, kind: forget_all, who: bob/a2/s1, gateway: 1}
  - {n: 51, kind: redis_outage, who: bob/a1/s2, seconds: 1, fuse: 8, gateway: 1}
  - {n: 60, kind: pause, seconds: 2, gateway: 1}
strikes:
  - {op: 3, fault: throttled, request: own GET /v1/event/job-3-0/}
  - {op: 5, fault: throttled, request: sent DELETE /v1/memories/m3a/}
  - {op: 10, fault: throttled, request: own GET /v1/event/job-10-1/, since: 0.41}
  - {op: 19, fault: throttled, request: sent GET /v1/memories/m10a/}
  - {op: 3, fault: throttled, request: own GET /v1/memories/m3a/, since: 1.78}
  - {op: 3, fault: throttled, request: own POST /v3/memories/search/, since: 2.87}
  - {op: 3, fault: throttled, request: own POST /v3/memories/search/, since: 3.88}
  - {op: 22, fault: throttled, request: own GET /v1/memories/m22a/, since: 3.43}
  - {op: 22, fault: throttled, request: own POST /v3/memories/, since: 4.45}
  - {op: 21, fault: throttled, request: own GET /v1/memories/m21a/, since: 5.47}
  - {op: 31, fault: throttled, request: own GET /v1/memories/m3a/, since: 6.47}
  - {op: 21, fault: throttled, request: own DELETE /v1/memories/m21a/, since: 7.49}
  - {op: 21, fault: throttled, request: own GET /v1/memories/m21a/, since: 8.49}
  - {op: 32, fault: throttled, request: own GET /v1/event/job-32-7/}
  - {op: 32, fault: merges, record: Said lives beside Quillon harbour}
  - {op: 21, fault: ignored_delete, record: m21a}
