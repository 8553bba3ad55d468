"""The two teams' analyses."""
