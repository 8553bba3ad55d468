"""Dagster wiring."""

from p2app_orchestration.storage.process import configure_libraries

# Under `dagster dev`, no p2app command has done this.
configure_libraries()
