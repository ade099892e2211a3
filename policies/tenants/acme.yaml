# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# A directory holds one file for each tenant. Each of these three has its own vendor account.
#
#   ACME_KEY=... ACME_SERVICE_KEY=... memwarden serve --policy policies/tenants
tenant: acme
extends: strict  # refuse whatever cannot be proved

match:
  api_keys: ["${ACME_KEY}"]  # or [{file: /run/secrets/acme-key}]

upstream:
  url: http://127.0.0.1:8000
  profile: reference
  service_credential:  # for expiries, rechecks and operators' commands
    Authorization: Bearer ${ACME_SERVICE_KEY}
  calls_per_minute: 600  # keeps the gateway's own calls within the vendor's rate limit

# webhook:
#   url: {file: /run/secrets/acme-webhook-url}
#   format: slack
