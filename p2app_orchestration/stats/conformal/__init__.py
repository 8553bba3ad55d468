"""Prediction sets and intervals that hold the truth at a stated rate."""
