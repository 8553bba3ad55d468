"""Scores pairs that a user names or types, with a published result's model. `workflows.score` is the way in."""
