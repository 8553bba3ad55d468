"""Searches for the parameters that minimise an objective."""
