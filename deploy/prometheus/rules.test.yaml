# promtool test rules deploy/prometheus/rules.test.yaml
rule_files: [rules.yaml]
tests:
  - name: a healthy pipeline, with a brief outage, fires nothing
    interval: 1m
    input_series:
      - { series: 'up{job="signals",instance="a"}', values: 1x10 0x2 1x60 }
      - { series: 'signals_dependency_up{dependency="kafka"}', values: 1x10 0x2 1x60 }
      - { series: 'signals_exports_total{status="200"}', values: 0+1000x70 }
      - { series: 'signals_exports_total{status="503"}', values: 0+1x70 }
      - { series: signals_stored_spans_total, values: 0+1000x70 }
      - { series: 'signals_rejected_records_total{reason="no id",instance="a"}', values: 0+6x70 }
      - { series: 'signals_rejected_records_total{reason="no id",instance="b"}', values: 0+6x70 }
      - { series: signals_kafka_lag_seconds, values: 15x70 }
      - { series: signals_dead_letters, values: 0x70 }
      - { series: signals_queue_age_seconds, values: 1x70 }
      - { series: signals_outbox_age_seconds, values: 0x70 }
      - { series: signals_delivery_age_seconds, values: 0x70 }
      - { series: signals_failed_deliveries, values: 0x70 }
      - { series: 'signals_last_success_timestamp_seconds{task="alert pass"}', values: 0+60x70 }
      - { series: 'signals_last_success_timestamp_seconds{task="rollups"}', values: 0+60x70 }
      - { series: 'signals_last_success_timestamp_seconds{task="retention"}', values: 0x70 }
      - { series: signals_retention_held, values: 0x70 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 1h
        exp_samples: []

  - name: each fault fires its rule
    interval: 1m
    input_series:
      - { series: 'up{job="signals",instance="a"}', values: 0x60 }
      - { series: 'signals_dependency_up{dependency="kafka"}', values: 0x60 }
      - { series: 'signals_exports_total{status="200"}', values: 0+100x60 }
      - { series: 'signals_exports_total{status="503"}', values: 0+5x60 }
      - { series: signals_stored_spans_total, values: 0+1000x60 }
      - { series: 'signals_rejected_records_total{reason="no id"}', values: 0+20x60 }
      - { series: signals_kafka_lag_seconds, values: 0+60x60 }
      - { series: signals_dead_letters, values: 1x60 }
      - { series: signals_queue_age_seconds, values: 0+60x60 }
      - { series: signals_outbox_age_seconds, values: 0x60 }
      - { series: signals_delivery_age_seconds, values: 0+60x60 }
      - { series: signals_failed_deliveries, values: 1x60 }
      - { series: 'signals_last_success_timestamp_seconds{task="alert pass"}', values: 0x60 }
      - { series: 'signals_last_success_timestamp_seconds{task="rollups"}', values: 0x60 }
      - { series: signals_retention_held, values: 1x60 }
      - { series: 'signals_judge_paused{signal="rude",cause="budget"}', values: 1x60 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing",alertname!="SignalsDown"})
        eval_time: 1h
        exp_samples: [{ labels: "{}", value: 13 }]

  - name: silence fires
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="SignalsDown"}', value: 1 }]
