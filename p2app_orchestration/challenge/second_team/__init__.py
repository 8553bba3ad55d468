"""The runner-up's recipe."""
