# yaml-language-server: $schema=../../config/schemas/policy.schema.json
#
# A tenant on trial: nothing is blocked yet. Change `extends` to `default` and save to begin enforcing.
tenant: globex
extends: observe

match:
  # The digest of "globex-example-key", so that the key itself need not be deployed:
  #   printf %s "$KEY" | sha256sum
  api_key_sha256:
    - ab44c6ca79bf7d0f4a25acccaa4bbddff2a58d6ba12d450474b174b08591ed7e

upstream:
  url: http://127.0.0.1:8001
  profile: reference
