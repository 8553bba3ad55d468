"""`p2app analyse`: the statistical tools, applied to a table that a user brings."""
