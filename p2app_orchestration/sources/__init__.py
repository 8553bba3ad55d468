"""Readers, importers and the simulator."""
