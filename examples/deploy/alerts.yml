# Prometheus alert rules. docs/operations.md says what to do about each.
groups:
  - name: gridpath
    rules:
      - alert: GridpathBug
        expr: |
          sum by (instance) (increase(gridpath_jobs_total{outcome="internal"}[10m])) > 0
          or sum by (instance) (increase(gridpath_calls_total{status="INTERNAL"}[10m])) > 0
          or sum by (instance) (gridpath_calls_total{status="INTERNAL"} unless gridpath_calls_total offset 10m) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} panicked; its log has the details"
      - alert: GridpathShedding
        expr: |
          sum by (tenant, reason) (rate(gridpath_shed_calls_total[5m]))
          / on (tenant) group_left sum by (tenant) (rate(gridpath_calls_total{method=~"Solve.*"}[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Over 5% of the calls of {{ $labels.tenant }} are shed, for the reason {{ $labels.reason }}"
      - alert: GridpathWastingWork
        expr: |
          sum by (instance) (rate(gridpath_wasted_compute_seconds_total[5m]))
          / sum by (instance) (gridpath_workers) > 0.2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Over a fifth of the workers' time on {{ $labels.instance }} ends in no result"
      - alert: GridpathSlowQueue
        expr: |
          histogram_quantile(0.5, sum by (tenant, le) (rate(gridpath_job_queue_seconds_bucket[5m]))) > 16
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Half of the jobs of {{ $labels.tenant }} wait for over 16 s"
      - alert: GridpathBudgetFull
        # Requests have a part of the budget, of which one named tenant can fill two thirds.
        expr: |
          avg_over_time(gridpath_request_memory_used_bytes[10m]) / gridpath_request_memory_bytes > 0.5
          or avg_over_time(gridpath_memory_budget_used_bytes[10m]) / gridpath_memory_budget_bytes > 0.75
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The memory budget of {{ $labels.instance }} is nearly used up, or its part for requests is"
      - alert: GridpathLogDropped
        expr: increase(gridpath_dropped_log_lines_total[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: "Whatever reads the stderr of {{ $labels.instance }} is not keeping up"
