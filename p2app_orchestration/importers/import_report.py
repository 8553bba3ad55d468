"""What an importer made, and what it has to tell."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.columns import Table
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.tables.corrections import blank_corrections
from p2app_orchestration.tables.doubts import find_doubts
from p2app_orchestration.tables.extract import write_extract
from p2app_orchestration.tables.layout import REPORTS_FOLDER
from p2app_orchestration.tables.summary import describe_extract


@dataclass
class ImportReport:
    lines: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def say(self, line: str) -> None:
        self.lines.append(line)

    def list_rows(self, name: str, rows: pd.DataFrame, heading: str) -> None:
        """Count some rows in the summary, if there are any, and list them in a file."""
        if len(rows):
            path = f"{REPORTS_FOLDER}/{name}.csv"
            self.tables[path] = rows
            self.say(f"{heading}: {len(rows):,} (see {path})")


def save_import(
    extract: Extract, report: ImportReport, folder: Path, corrections: Iterable[Table], inputs: Collection[Path] = ()
) -> str:
    """Write the extract with its reports and any missing correction tables, and give the text to show.

    Nothing written is more readable than `inputs`, the files and folders that the user named.
    """
    warnings = [*extract.warnings, *find_doubts(extract).text]
    text = "\n".join([describe_extract(extract), *report.lines, *(f"Warning: {line}" for line in warnings)])
    files = {**report.tables, **blank_corrections(folder, corrections), f"{REPORTS_FOLDER}/summary.txt": text + "\n"}
    kept_in = write_extract(extract, folder, files, sources=[*inputs, *_folders_within(inputs)])
    kept = (
        f"\nThe extract that was there was edited or from another source, and is kept in {kept_in}" if kept_in else ""
    )
    return f"{text}{kept}\nWrote {folder}"


def _folders_within(inputs: Collection[Path]) -> list[Path]:
    return [path for given in inputs for path in given.glob("**/") if not path.name.startswith((".", "replaced-"))]
