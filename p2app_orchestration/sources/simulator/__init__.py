"""A seeded drug industry whose truth is known."""
