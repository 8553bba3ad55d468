"""The cutoff years. They come from the extract, by way of the `cutoff_years` asset."""

import dagster as dg

CUTOFFS = dg.DynamicPartitionsDefinition(name="cutoff")
