"""The source of extracts that needs no files."""
