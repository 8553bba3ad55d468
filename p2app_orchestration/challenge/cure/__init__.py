"""The mixture cure model."""
