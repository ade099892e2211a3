# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# The other tenant of the account that acme.yaml describes.
tenant: globex
match:
  api_keys: ["${GLOBEX_KEY}"]
upstream:
  url: http://127.0.0.1:8000
  profile: reference
owns:
  user_id: globex-*
writes:
  scopes:
    tenant: {allowed: false}
    global: {allowed: false}
