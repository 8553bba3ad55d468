"""Imports Trialtrove and Pharmaprojects exports."""
