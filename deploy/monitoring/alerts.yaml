# Prometheus alert rules. They expect the scrape job to be called memwarden.
#
# A counter's series begins with its first event, which increase() cannot see; `unless ... offset` catches that one.
# Gauges come from the shared index and are the same on every replica, so they are joined with max().
groups:
  - name: memwarden
    rules:
      - alert: MemwardenDown
        expr: up{job="memwarden"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          runbook: >-
            Read the process's last log lines, and run `memwarden check` on its files. Other replicas take over its
            jobs. Do not route clients around the gateway, or they will see records that it hides.

      - alert: MemwardenIndexUnavailable
        expr: min by (tenant) (memwarden_index_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Tenant {{ $labels.tenant }} has no index, so its guarded routes answer 503 unless it observes"
          runbook: >-
            Ask /healthz. `unavailable` means that Redis is down, full or out of reach, and service resumes by itself
            once it is back. `halted` means that Redis has lost data; see `memwarden recover`.

      - alert: MemwardenJobsOverdue
        expr: max by (tenant) (memwarden_oldest_overdue_job_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Expiries and rechecks of tenant {{ $labels.tenant }} are late"
          runbook: >-
            Records stay hidden, but are not yet deleted at the vendor. If the backlog is falling, wait. Otherwise look
            at the vendor's latency and upstream.calls_per_minute, or add workers.

      - alert: MemwardenEscalationOpen
        expr: max by (tenant) (memwarden_open_escalations) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Tenant {{ $labels.tenant }} has escalations that nobody has acknowledged"
          runbook: >-
            List them with `memwarden escalations`, and read the latest decision of each with `memwarden explain`.
            Remove the cause, then use --retry and --acknowledge.

      - alert: MemwardenPromotionsBlocked
        expr: >-
          sum by (tenant, reason) (
            increase(memwarden_decisions_total{event="promotion_blocked"}[15m]) > 0
            or memwarden_decisions_total{event="promotion_blocked"} unless memwarden_decisions_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "The vendor of tenant {{ $labels.tenant }} stores more than was asked ({{ $labels.reason }})"
          runbook: >-
            Clients are getting 422. `memwarden events --event promotion_blocked` lists the writes, and
            `memwarden explain` sets what was asked beside what was stored. Correct the request or the vendor's setting.

      - alert: MemwardenForgetNotKept
        expr: >-
          sum by (tenant, event) (
            increase(memwarden_decisions_total{mode="enforce", event=~"forget_failed|resurrection_detected"}[15m]) > 0
            or memwarden_decisions_total{mode="enforce", event=~"forget_failed|resurrection_detected"}
            unless memwarden_decisions_total offset 15m)
        labels: {severity: critical}
        annotations:
          summary: "The vendor of tenant {{ $labels.tenant }} has a record that was forgotten ({{ $labels.event }})"
          runbook: >-
            The gateway hides it, but whoever reaches the vendor directly can read it. Take the output of
            `memwarden explain` to the vendor, then run `memwarden escalations --retry`.

      - alert: MemwardenRequestsFailing
        expr: >-
          sum by (tenant) (rate(memwarden_requests_total{status=~"5.."}[5m]))
          / sum by (tenant) (rate(memwarden_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "More than 5% of tenant {{ $labels.tenant }}'s requests fail"
          runbook: >-
            `memwarden events --summary --since 15m --event request_failed` counts the gateway's own errors by reason.
            If it shows none, the errors are the vendor's, passed on.

      - alert: MemwardenOverheadHigh
        expr: histogram_quantile(0.99, sum by (tenant, le) (rate(memwarden_overhead_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The gateway adds over 250 ms to 1% of tenant {{ $labels.tenant }}'s requests"
          runbook: >-
            The vendor's time is not in this figure. Look at the workers' CPU, Redis's latency, a tight
            upstream.calls_per_minute, and clients that all mutate the same record.

      - alert: MemwardenErrorsLogged
        expr: >-
          sum by (event) (
            increase(memwarden_errors_total[15m]) > 0
            or memwarden_errors_total unless memwarden_errors_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "The gateway has logged {{ $labels.event }}"
          runbook: >-
            Search the log for that event. After reload_failed the earlier policy is still in force, but a restart
            would fail, so fix what `memwarden check` reports. An event that ends in _crashed is a bug in the gateway.

      - alert: MemwardenWebhookFailing
        expr: >-
          sum by (tenant) (increase(memwarden_webhook_calls_total{outcome="failed"}[30m])) > 0
          unless sum by (tenant) (increase(memwarden_webhook_calls_total{outcome="delivered"}[30m])) > 0
        for: 35m
        labels: {severity: warning}
        annotations:
          summary: "Tenant {{ $labels.tenant }}'s webhook takes no calls"
          runbook: >-
            The log's webhook_failed lines give the cause. Calls are repeated for a day, and a corrected URL in the
            policy is used from the next attempt. `memwarden escalations` lists what was not delivered.
