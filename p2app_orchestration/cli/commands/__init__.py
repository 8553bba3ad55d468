"""One module per command; each imports its heavy libraries late."""
