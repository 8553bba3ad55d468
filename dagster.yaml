# Dagster's settings. Each home gets a copy, which is yours to edit.
# Extracts are confidential.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
run_queue:
  dequeue_interval_seconds: 1
# Steps print nothing, and capturing that would start four processes for each run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
freshness:
  enabled: false
