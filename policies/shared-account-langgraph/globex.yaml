# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# The other tenant of the store that acme.yaml describes.
tenant: globex
match:
  api_keys: ["${GLOBEX_KEY}"]
upstream:
  url: http://127.0.0.1:2024
  profile: langgraph
owns:
  namespace: globex
