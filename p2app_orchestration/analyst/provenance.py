"""What a result was made from, and how far it can be trusted, in words."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import SIMULATED_NOTICE

VERDICT_FILE = "verdict.json"


@dataclass(frozen=True)
class Verdict:
    """What the report says at its top, bad news first. Any page that shows a result's numbers should carry it."""

    is_warning: bool
    headline: str
    sentences: list[str]


def read_verdict(result_folder: Path) -> Verdict:
    path = result_folder / VERDICT_FILE
    try:
        return Verdict(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged. Run `p2app run` again.") from error


def describe_provenance(provenance: Mapping[str, Any]) -> dict[str, str]:
    """`provenance` is what a result's provenance.json holds."""
    return {
        **({"Simulated data": SIMULATED_NOTICE} if provenance["is_simulated"] else {}),
        "Cutoff date": provenance["cutoff_date"],
        "Snapshot": provenance["snapshot"],
        "Source": provenance["source"] or "not stated",
        "Hash of the extract": provenance["extract_hash"],
        "Hash of the code": provenance["code"],
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance["versions"].items()),
    }


def flat_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each setting under its dotted name.

    >>> flat_settings({"seed": 0, "cohort": {"failure_lag_years": 1.0}})
    {'seed': '0', 'cohort.failure_lag_years': '1.0'}
    """
    flat: dict[str, str] = {}
    for name, value in settings.items():
        flat |= flat_settings(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: str(value)}
    return flat
