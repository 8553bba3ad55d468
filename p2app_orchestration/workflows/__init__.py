"""What joins several stages without Dagster."""
