# yaml-language-server: $schema=schemas/settings.schema.json
#
# Several tenants and workers, on a Redis of your own. Give every replica the same MEMWARDEN_MASTER_KEY.
#
#   memwarden serve --config config/production.yaml
policy: ../policies/tenants  # each tenant names its own vendor
redis: ${REDIS_URL}          # or {file: /run/secrets/redis-url}
workers: ${WORKERS:-4}
data_dir: /var/lib/memwarden

listen: ${LISTEN:-127.0.0.1:8080}
admin_listen: 127.0.0.1:9090
# tls:
#   cert_file: /etc/memwarden/tls/tls.crt
#   key_file: /etc/memwarden/tls/tls.key

admin_tokens:
  - name: on-call
    token: ${ON_CALL_TOKEN}
  - name: acme-support  # may look at one tenant, and change nothing
    token: ${ACME_SUPPORT_TOKEN}
    read_only: true
    tenant: acme

timeouts:
  connect: 2s
  first_byte: 1m  # some vendors run a model before they answer
  drain: 20s      # keep it below your orchestrator's grace period

limits:
  request_bytes: 2MiB
  in_flight: 512
