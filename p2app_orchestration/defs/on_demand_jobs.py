"""Jobs that no run starts by itself: tuning and the teams' analyses."""

import dagster as dg

ON_DEMAND_JOBS: list[dg.JobDefinition] = []
