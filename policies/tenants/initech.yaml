# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# A tenant that is recognised without an API key. Any one of the three means is enough.
tenant: initech

match:
  jwt:
    jwks_url: http://127.0.0.1:8180/jwks.json
    issuer: https://login.example.com
    audience: memory
    claim: org
    values: [initech]
  hosts: [initech.memory.example.com]
  header:  # believed only from these addresses
    name: X-Tenant
    values: [initech]
    trusted_proxies: [127.0.0.1, "::1"]

upstream:
  url: http://127.0.0.1:2024
  profile: langgraph

writes:
  scopes:
    users.*.scratch:  # a namespace and all below it
      ephemeral: true
      default_ttl: 1h
