"""Runs SQL files in DuckDB and keeps tables on disk."""
