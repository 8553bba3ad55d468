"""The real task moved back a few years, and the models fitted on it."""
