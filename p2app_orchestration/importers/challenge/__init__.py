"""Imports the 2019 challenge's two flat files as a pre-split extract."""
