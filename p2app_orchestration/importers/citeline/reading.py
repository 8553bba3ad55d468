"""What the readers of the three kinds of export share."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from p2app_orchestration.importers.citeline.exports import as_lists
from p2app_orchestration.schema.columns import Column
from p2app_orchestration.tables.reader.cells import Cells
from p2app_orchestration.tables.reader.conversion import NUMERIC_KINDS, ValueCorrections, convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import is_missing_text, name_key, spelling_key


@dataclass
class Reading:
    """The user's settings for one import, and what could not be read."""

    date_order: str | None
    snapshot: date | None
    values: ValueCorrections
    problems: Problems = field(default_factory=Problems)
    # How often each (column, value) was not understood.
    unknown: Counter[tuple[str, str]] = field(default_factory=Counter)

    def convert(self, cells: Cells, columns: Iterable[Column]) -> pd.DataFrame:
        """Those of the columns that the file has. An unreadable number or unit is left empty, with a warning."""
        present = [column for column in columns if column.name in cells.frame]
        lists = {column.name: as_lists(cells.frame[column.name]) for column in present if column.kind == "list"}
        cells = replace(cells, frame=cells.frame.assign(**lists))
        minor = [column for column in present if column.kind in (*NUMERIC_KINDS, "choice")]
        major = [column for column in present if column not in minor]
        slips = Problems()
        frames = [
            convert_cells(cells, some, found, date_order=self.date_order, latest=self.snapshot, values=self.values)
            for some, found in ((major, self.problems), (minor, slips))
        ]
        self.problems.warnings += [f"{slip} (left empty)" for slip in slips.errors]
        return pd.concat(frames, axis="columns")

    def corrected(self, column: str, value: str) -> str:
        corrections = self.values.get(column, {})
        return next((new for old, new in corrections.items() if name_key(old) == name_key(value)), value)

    def decode(
        self, texts: pd.Series, column: str, meanings: Mapping[str, str], key: Callable[[str], str] = spelling_key
    ) -> pd.Series:
        """Each value's meaning, after the user's corrections for `column`. A meaning may stand for itself."""
        by_key = {key(word).casefold(): meaning for value, meaning in meanings.items() for word in (value, meaning)}
        codes, values = pd.factorize(texts)
        decoded = []
        for value, count in zip(map(str, values), np.bincount(codes[codes >= 0]).tolist(), strict=True):
            text = self.corrected(column, value)
            decoded.append(by_key.get(key(text).casefold()))
            if decoded[-1] is None and not is_missing_text(text):
                self.unknown[column, value] += count
        return pd.Series(pd.array(decoded, dtype="str").take(codes, allow_fill=True), texts.index)
