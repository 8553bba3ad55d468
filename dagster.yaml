# Read by `dagster dev` when DAGSTER_HOME is not set. `p2app` uses HOME/dagster/dagster.yaml instead.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
