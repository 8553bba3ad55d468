"""The analyses that are made on demand. Each gives its tables and its section of analyses.html."""
