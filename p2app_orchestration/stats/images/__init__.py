"""Prediction from small images."""
