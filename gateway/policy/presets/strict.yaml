# Fails closed: what cannot be proved or inspected is refused.
writes:
  probe: always
  on_unverified: block
forgets:
  on_unverified: fail
  reanimation: reject
  allow_reaffirm: false
routes:
  unknown: refuse
  prose: refuse
