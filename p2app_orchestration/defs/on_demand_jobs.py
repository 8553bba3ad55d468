"""Jobs that no run starts by itself: tuning and the teams' analyses."""

import dagster as dg

tune_job = dg.define_asset_job(
    "tune",
    dg.AssetSelection.groups("tuning").upstream(),
    description="Searches for better settings of one model, and writes them to a file in HOME/tuning.",
)
analyses_job = dg.define_asset_job(
    "analyses",
    dg.AssetSelection.groups("analyses").upstream(),
    description="Insights, screening, subgroups, the map, ablations and elicitation, as a page in HOME/analyses.",
)

ON_DEMAND_JOBS = [tune_job, analyses_job]
