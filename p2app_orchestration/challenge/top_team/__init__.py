"""The winning recipe."""
