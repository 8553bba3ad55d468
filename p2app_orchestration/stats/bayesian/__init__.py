"""Posteriors, pooled effects and experts' opinions."""
