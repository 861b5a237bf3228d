rule_files: [../../docs/belfry.rules.yml]
tests:
  - name: one node goes, then the other
    interval: 1m
    input_series:
      - {series: 'belfry_claiming{job="belfry",instance="a"}', values: 1x4 stale}
      - {series: 'belfry_claiming{job="belfry",instance="b"}', values: 1x14 stale}
    alert_rule_test:
      - {eval_time: 12m, alertname: BelfryIsDown}
      - eval_time: 17m
        alertname: BelfryIsDown
        exp_alerts: [{exp_annotations: {summary: No Belfry node is running jobs.}, exp_labels: {severity: critical}}]

  - name: a node answers, and has lost a store
    interval: 1m
    input_series:
      - {series: 'belfry_claiming{job="belfry",instance="a"}', values: 0x5}
      - {series: 'belfry_store_up{instance="a",store="sql"}', values: 0x5}
      - {series: 'belfry_store_up{instance="a",store="redis"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: BelfryIsDown
        exp_alerts: [{exp_annotations: {summary: No Belfry node is running jobs.}, exp_labels: {severity: critical}}]
      - eval_time: 2m
        alertname: BelfryStoreIsDown
        exp_alerts: [{exp_annotations: {summary: a cannot reach sql.}, exp_labels: {severity: critical, instance: a, store: sql}}]

  - name: a running node misses due times
    interval: 1m
    input_series:
      - {series: 'belfry_outcomes_total{instance="a",status="MISSED"}', values: 0x20 3x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: BelfryMissesDueTimes}
      - {eval_time: 35m, alertname: BelfryMissesDueTimes}
      - eval_time: 22m
        alertname: BelfryMissesDueTimes
        exp_alerts: [{exp_annotations: {summary: Due times were missed in the last ten minutes.}, exp_labels: {severity: warning}}]

  - name: a node counts them before its first scrape
    interval: 1m
    input_series:
      - {series: 'belfry_outcomes_total{instance="a",status="MISSED"}', values: _x20 7x20}
    alert_rule_test:
      - {eval_time: 35m, alertname: BelfryMissesDueTimes}
      - eval_time: 22m
        alertname: BelfryMissesDueTimes
        exp_alerts: [{exp_annotations: {summary: Due times were missed in the last ten minutes.}, exp_labels: {severity: warning}}]

  - name: a node restarts between two scrapes, and counts as many as before
    interval: 1m
    input_series:
      - {series: 'belfry_outcomes_total{instance="a",status="MISSED"}', values: 7x40}
      - {series: 'belfry_process_start_time_seconds{instance="a"}', values: 0x20 1230x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: BelfryMissesDueTimes}
      - {eval_time: 35m, alertname: BelfryMissesDueTimes}
      - eval_time: 22m
        alertname: BelfryMissesDueTimes
        exp_alerts: [{exp_annotations: {summary: Due times were missed in the last ten minutes.}, exp_labels: {severity: warning}}]
