"""What a stage's columns mean and what it was made from, in words."""

from p2app_orchestration.analyst.provenance import flat_settings
from p2app_orchestration.forecast.terms import REASON_OF_TERM
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.schema.stage_columns import describe_column

# The tables whose columns are the terms of the forecast's model.
_TERM_TABLES = ("states", "open_pairs")


def column_meaning(name: str, table: str) -> str:
    if table in _TERM_TABLES and name in REASON_OF_TERM:
        own = describe_column(name) if name.startswith("is_") or name.endswith("_lift") else ""
        return f'A term of the reason "{REASON_OF_TERM[name]}". {own or "From trials and pairs, by sql/forecast."}'
    return describe_column(name, table)


def changed_settings(settings: Settings) -> str:
    """
    >>> changed_settings(Settings(seed=1))
    'seed = 1'
    """
    changed = flat_settings(settings.model_dump()).items() - flat_settings(Settings().model_dump()).items()
    return ", ".join(f"{name} = {value}" for name, value in sorted(changed)) or "The defaults"
