"""Dagster wiring."""

from p2app_orchestration.warehouse.process import limit_library_threads

# Under `dagster dev`, no p2app command has done this.
limit_library_threads()
