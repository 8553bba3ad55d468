"""Scores of predictions against later outcomes."""
