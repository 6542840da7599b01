# For `promtool test rules`: a troubled server fires every alert, and a healthy one fires none.
rule_files: [../../examples/deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'gridpath_workers{instance="troubled"}', values: 2x40}
      - {series: 'gridpath_workers{instance="healthy"}', values: 2x40}
      - {series: 'gridpath_calls_total{instance="troubled",method="Solve",status="INTERNAL",tenant="ann"}', values: _x25 1x15}
      - {series: 'gridpath_calls_total{instance="troubled",method="Solve",status="OK",tenant="ann"}', values: 0+600x40}
      - {series: 'gridpath_calls_total{instance="healthy",method="Solve",status="OK",tenant="bob"}', values: 0+600x40}
      - {series: 'gridpath_shed_calls_total{instance="troubled",reason="deadline",tenant="ann"}', values: 0+60x40}
      - {series: 'gridpath_shed_calls_total{instance="healthy",reason="deadline",tenant="bob"}', values: 0+6x40}
      - {series: 'gridpath_wasted_compute_seconds_total{instance="troubled",tenant="ann"}', values: 0+60x40}
      - {series: 'gridpath_wasted_compute_seconds_total{instance="healthy",tenant="bob"}', values: 0+6x40}
      - {series: 'gridpath_job_queue_seconds_bucket{le="16.0",tenant="ann"}', values: 0+1x40}
      - {series: 'gridpath_job_queue_seconds_bucket{le="64.0",tenant="ann"}', values: 0+9x40}
      - {series: 'gridpath_job_queue_seconds_bucket{le="+Inf",tenant="ann"}', values: 0+9x40}
      - {series: 'gridpath_job_queue_seconds_bucket{le="16.0",tenant="bob"}', values: 0+9x40}
      - {series: 'gridpath_job_queue_seconds_bucket{le="+Inf",tenant="bob"}', values: 0+9x40}
      - {series: 'gridpath_memory_budget_bytes{instance="troubled"}', values: 100x40}
      - {series: 'gridpath_memory_budget_bytes{instance="healthy"}', values: 100x40}
      - {series: 'gridpath_memory_budget_used_bytes{instance="troubled"}', values: 90x40}
      - {series: 'gridpath_memory_budget_used_bytes{instance="healthy"}', values: 50x40}
      - {series: 'gridpath_request_memory_bytes{instance="healthy"}', values: 40x40}
      - {series: 'gridpath_request_memory_used_bytes{instance="healthy"}', values: 10x40}
      - {series: 'gridpath_dropped_log_lines_total{instance="troubled"}', values: 0+5x40}
      - {series: 'gridpath_dropped_log_lines_total{instance="healthy"}', values: 0x40}
    promql_expr_test:
      - expr: count by (alertname, instance, tenant) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="GridpathBug",instance="troubled"}', value: 1}
          - {labels: '{alertname="GridpathShedding",tenant="ann"}', value: 1}
          - {labels: '{alertname="GridpathWastingWork",instance="troubled"}', value: 1}
          - {labels: '{alertname="GridpathSlowQueue",tenant="ann"}', value: 1}
          - {labels: '{alertname="GridpathBudgetFull",instance="troubled"}', value: 1}
          - {labels: '{alertname="GridpathLogDropped",instance="troubled"}', value: 1}
