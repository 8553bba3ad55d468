"""SQL files, stages and results on disk."""
