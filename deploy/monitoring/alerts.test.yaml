# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: the very first failed forget fires, a later one too, and the alert ends in between
    interval: 1m
    input_series:
      - series: memwarden_decisions_total{tenant="acme", mode="enforce", event="forget_failed"}
        values: _x20 1x40 2x10
      - series: memwarden_decisions_total{tenant="globex", mode="observe", event="forget_failed"}
        values: 0+1x70
    promql_expr_test:
      - expr: ALERTS
        eval_time: 22m
        exp_samples: &firing
          - labels: ALERTS{alertname="MemwardenForgetNotKept", alertstate="firing", severity="critical", tenant="acme", event="forget_failed"}
            value: 1
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}
      - {expr: ALERTS, eval_time: 65m, exp_samples: *firing}

  - name: one replica without its index is enough
    interval: 1m
    input_series:
      - {series: 'memwarden_index_up{tenant="acme", instance="a"}', values: 1x5}
      - {series: 'memwarden_index_up{tenant="acme", instance="b"}', values: 1 0x4}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="MemwardenIndexUnavailable", alertstate="firing", severity="critical", tenant="acme"}
            value: 1
