"""What random forests show of a table."""
