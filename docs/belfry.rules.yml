# Prometheus alert rules for Belfry. They expect the scrape job to be named belfry.
groups:
  - name: belfry
    rules:
      - alert: BelfryIsDown
        expr: absent(belfry_claiming{job="belfry"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No Belfry node is running jobs.

      - alert: BelfryNodeIsDown
        expr: up{job="belfry"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: BelfryStoreIsDown
        expr: belfry_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach {{ $labels.store }}."

      - alert: BelfryIsBlocked
        expr: belfry_blocked{cause=~"database_not_writing|clocks_disagree"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} settles no due times: {{ $labels.cause }}."

      - alert: BelfryHasNoLeader
        expr: max(belfry_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No node takes over lost work, records missed due times or sends alerts.

      # A node records an outage's missed due times as it starts, before its first scrape, where increase() sees none.
      - alert: BelfryMissesDueTimes
        expr: |
          sum(
            increase(belfry_outcomes_total{status="MISSED"}[10m]) > 0
            or (belfry_outcomes_total{status="MISSED"} unless belfry_outcomes_total{status="MISSED"} offset 10m)
            or (belfry_outcomes_total{status="MISSED"} and ignoring (status) time() - belfry_process_start_time_seconds < 600)
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Due times were missed in the last ten minutes.

      - alert: BelfryIsLate
        expr: histogram_quantile(0.99, sum by (le) (rate(belfry_lateness_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of runs start more than 2.5 s late.

      - alert: BelfryCannotAlert
        expr: max by (channel) (belfry_alert_channel_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Alerts are not reaching {{ $labels.channel }}."

      # Copy this for each job that must succeed in time. This one is Belfry's own, and is hourly.
      - alert: BelfryJobIsStale
        expr: time() - max by (job_group, job_name) (belfry_job_last_success_timestamp_seconds{job_group="system", job_name="prune-history"}) > 3 * 3600
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_group }}/{{ $labels.job_name }} has not succeeded for hours."
