"""Ensembles, post-processing and result tables."""
