"""The lists in which regulators publish their decisions: one module each."""
