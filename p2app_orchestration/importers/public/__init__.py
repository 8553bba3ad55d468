"""Makes an extract from public files: a trial registry, regulators' lists and drug dictionaries."""
