"""The challenge's task, moved back a few years."""
