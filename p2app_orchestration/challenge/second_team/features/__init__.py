"""The second team's features and their selection."""
