# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# One customer on two vendors is two tenants. `memwarden erase --customer acme` covers both.
#
#   ACME_REFERENCE_KEY=... ACME_LANGGRAPH_KEY=... memwarden serve --policy policies/two-vendors
tenant: acme-reference
customer: acme
match:
  api_keys: ["${ACME_REFERENCE_KEY}"]
upstream:
  url: http://127.0.0.1:8000
  profile: reference
  service_credential:  # an operator's command has no caller whose credential it could use
    Authorization: Bearer ${ACME_REFERENCE_KEY}
