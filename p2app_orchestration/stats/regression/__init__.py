"""Penalized odds, hazards and propensity scores."""
