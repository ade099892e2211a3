# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# Two tenants in one LangGraph store, each owning a namespace.
#
#   ACME_KEY=... GLOBEX_KEY=... memwarden serve --policy policies/shared-account-langgraph
tenant: acme
match:
  api_keys: ["${ACME_KEY}"]
upstream:
  url: http://127.0.0.1:2024
  profile: langgraph
owns:
  namespace: acme  # ("acme",) and all below it, such as ("acme", "users", "42")
