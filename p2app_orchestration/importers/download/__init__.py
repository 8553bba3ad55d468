"""Fetches the public registry and regulators' lists. No other part of p2app uses the network."""
