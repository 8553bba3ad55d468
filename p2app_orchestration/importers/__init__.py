"""Makes extracts from the files that users have."""
