"""The settings of a run, one section per module."""
