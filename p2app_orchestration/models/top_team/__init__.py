"""The models of the winning recipe."""
