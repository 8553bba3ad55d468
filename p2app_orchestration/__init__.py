"""Predicts whether a drug that has finished phase 2 will be approved for an indication."""
