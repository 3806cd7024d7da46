# Signals cannot page about its own silence, so Prometheus must. The scrape job is named "signals".
# Several processes report each shared figure, hence max().
groups:
  - name: signals
    rules:
      - alert: SignalsDown
        expr: absent(signals_queue_age_seconds)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Signals process can report on the pipeline, so no other rule here can fire.
      - alert: SignalsProcessDown
        expr: up{job="signals"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: SignalsDependencyDown
        expr: min by (dependency) (signals_dependency_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "A process cannot reach {{ $labels.dependency }}."
      - alert: SignalsExportsRefused
        expr: sum(rate(signals_exports_total{status!="200"}[5m])) / sum(rate(signals_exports_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Collectors refuse over 1% of exports, and exporters soon drop what is refused.
      - alert: SignalsRecordsRejected
        expr: sum(max by (reason) (rate(signals_rejected_records_total[15m]))) > 0.01 * max(rate(signals_stored_spans_total[15m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of spans are rejected. `signals status` gives the reasons.
      - alert: SignalsKafkaLag
        expr: max(signals_kafka_lag_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Records wait in Kafka. They are lost if they outlive its retention.
      - alert: SignalsDeadLetters
        expr: max(signals_dead_letters) > 0
        labels: { severity: warning }
        annotations:
          summary: Some records could not be stored. See `signals dead-letters list`.
      - alert: SignalsQueueStalled
        expr: max(signals_queue_age_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Sessions wait for a detector worker, so rates and pages are late.
      - alert: SignalsAlertPassStalled
        expr: time() - max(signals_last_success_timestamp_seconds{task="alert pass"}) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The alert pass does not succeed, so no rise can page. `signals status` gives the cause.
      - alert: SignalsRollupsStalled
        expr: time() - max(signals_last_success_timestamp_seconds{task="rollups"}) > 1800
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Rollups are not rebuilt. Figures stay exact, but reads get slower.
      - alert: SignalsRetentionStalled
        expr: time() - max(signals_last_success_timestamp_seconds{task="retention"}) > 10800 or max(signals_retention_held) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Old data is not being deleted. `signals status` says why.
      - alert: SignalsPagesStalled
        expr: max(signals_outbox_age_seconds) > 120 or max(signals_delivery_age_seconds) > 300
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Pages are not going out. Check the alert workers and the channels.
      - alert: SignalsPageLost
        expr: max(signals_failed_deliveries) > 0
        labels: { severity: critical }
        annotations:
          summary: A channel refused a page for good. `signals status` names it.
      - alert: SignalsJudgePaused
        expr: max by (signal, cause) (signals_judge_paused) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The judge of {{ $labels.signal }} is paused ({{ $labels.cause }})."
