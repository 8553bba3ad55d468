"""The schedules and sensors that keep results up to date."""
