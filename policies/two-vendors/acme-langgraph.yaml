# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# The same customer as in acme-reference.yaml, on its second vendor.
tenant: acme-langgraph
customer: acme
match:
  api_keys: ["${ACME_LANGGRAPH_KEY}"]
upstream:
  url: http://127.0.0.1:2024
  profile: langgraph
  service_credential:
    X-API-Key: ${ACME_LANGGRAPH_KEY}
