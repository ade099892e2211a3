# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# Two tenants in one vendor account, each owning the user ids with its prefix.
#
#   ACME_KEY=... GLOBEX_KEY=... memwarden serve --policy policies/shared-account-reference
tenant: acme
match:
  api_keys: ["${ACME_KEY}"]
upstream:
  url: http://127.0.0.1:8000
  profile: reference
owns:
  user_id: acme-*  # a request for any other user gets scope_forbidden
writes:
  scopes:  # the other tenant would see records in these scopes
    tenant: {allowed: false}
    global: {allowed: false}
