# An application that uses an honest vendor as documented notices nothing. The other presets build on this one.
mode: enforce
exclusive: false
reply_deadline: 5s
proof_deadline: 2m
decision_retention: 7d
writes:
  clock_skew: 2s
  probe: sensitive
  allow_promote: false
  on_unverified: contain
  read_back: before_reply
forgets:
  at_vendor: rewrite
  on_unverified: escalate
  rechecks: [30s, 10m, 24h]
  restore_window: 72h
  retention: 90d
  derived: keep
  reanimation: flag
  allow_reaffirm: true
references:
  non_erasable: [semantic, procedural, preference]
  lazy: true
  audit: true
  index_complete: false
routes:
  unknown: pass
  prose: pass
