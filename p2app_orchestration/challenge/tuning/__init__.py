"""Searches for better settings of the teams' XGBoost models."""
