"""Settings with some values changed, and as a file that `--config` takes."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import tomli_w

from p2app_orchestration.schema.settings.run import Settings, validate_settings


def section_values(settings: Settings, section: str) -> dict[str, Any]:
    return reduce(getitem, section.split("."), settings.model_dump())


def changed(settings: Settings, section: str, values: Mapping[str, Any], origin: str = "The change") -> Settings:
    """Validated like a user's file.

    >>> changed(Settings(), "top_team.xgboost_2", {"max_depth": 3}).top_team.xgboost_2.max_depth
    3
    """
    whole = settings.model_dump()
    reduce(getitem, section.split("."), whole).update(values)
    return validate_settings(whole, origin)


def fitted_at(settings: Settings, year: int) -> Settings:
    """Marked as having seen this cutoff, so that no earlier one is scored with them."""
    return changed(settings, "data", {"tuned_cutoff": max(year, settings.data.tuned_cutoff)})


def settings_file(settings: Settings, remarks: Sequence[str]) -> bytes:
    """Every setting, so that the file stands alone, below the remarks as comments."""
    comments = "".join(f"# {line}\n" for remark in remarks for line in textwrap.wrap(remark, 110))
    return f"{comments}\n{tomli_w.dumps(settings.model_dump(mode='json'))}".encode()
