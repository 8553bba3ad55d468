"""Dagster wiring."""

import warnings

import dagster as dg

from p2app_orchestration.storage.process import collect_garbage_seldom, configure_libraries

# Under `dagster dev`, no p2app command has done this.
configure_libraries()
collect_garbage_seldom()
# Checks on partitions and observed sources are not final yet; pyproject.toml fixes Dagster's minor version for that.
for category in (dg.PreviewWarning, dg.BetaWarning):
    warnings.filterwarnings("ignore", category=category)
