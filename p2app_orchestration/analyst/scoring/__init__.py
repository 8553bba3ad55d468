"""Scores and explains pairs that a user names or types, with a published result's model."""
