"""All the settings of a run, and the file that holds them."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.schema.settings.data import DataSettings
from p2app_orchestration.schema.settings.second_team import SecondTeamSettings
from p2app_orchestration.schema.settings.section import Section
from p2app_orchestration.schema.settings.top_team import TopTeamSettings

# Files in format 1 say only in a comment at which cutoff they were tuned or elicited.
_FITTED_AT = re.compile(r"^#.*?\bcutoff[\s#]+(\d{4})(?: \([\w-]+\),|, as of)", re.MULTILINE)


class Settings(Section):
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds folds, trees and resampling."""
    data: DataSettings = DataSettings()
    cohort: CohortSettings = CohortSettings()
    top_team: TopTeamSettings = TopTeamSettings()
    second_team: SecondTeamSettings = SecondTeamSettings()


def read_settings(path: Path | None) -> Settings:
    """The defaults, overridden by a TOML file if one is given."""
    if path is None:
        return Settings()
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a TOML file in UTF-8: {error}") from error
    if "data" not in values and (remark := _FITTED_AT.search(text)):
        values["data"] = {"tuned_cutoff": int(remark[1])}
    return validate_settings(values, origin=str(path))


def validate_settings(values: Mapping[str, Any], origin: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        causes = [
            f"{origin}, setting {'.'.join(map(str, problem['loc']))}: "
            + (
                "there is no such setting"
                if problem["type"] == "extra_forbidden"
                else f"{problem['msg']}, got {problem['input']!r}"
            )
            for problem in error.errors()
        ]
        raise InputError("\n".join(causes)) from error
