"""Collects what is wrong with some input, so that a user sees it all at once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from p2app_orchestration.schema.errors import InputError

# A fault usually repeats down a whole column; a few rows show it.
ROWS_SHOWN = 10


def quoted(value: object) -> str:
    """A user's value, short and with control characters escaped, for a message."""
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


class Problems:
    """Errors and warnings, each naming file, row, column and cause."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        # Those warnings that bear on the results, and so must reach their readers.
        self.doubts: list[str] = []
        self._error_count = 0

    def add(self, message: str) -> None:
        self.errors.append(message)
        self._error_count += 1

    def add_rows(self, file: Path | str, column: str, values: pd.Series, cause: str | Mapping[str, str]) -> None:
        """One error per value, which is indexed by its row. The cause continues a sentence that the value begins."""
        for row, value in values.head(ROWS_SHOWN).items():
            reason = cause if isinstance(cause, str) else cause[value]
            subject = "the cell" if pd.isna(value) else quoted(value)
            self.errors.append(f"{file}, row {row}, column {column}: {subject} {reason}")
        if len(values) > ROWS_SHOWN:
            self.errors.append(f"{file}, column {column}: and {len(values) - ROWS_SHOWN:,} more rows")
        self._error_count += len(values)

    def warn_rows(self, file: Path | str, column: str, values: pd.Series, cause: str) -> None:
        """One warning for all the values, by way of the first."""
        if len(values):
            more = f" (and {len(values) - 1:,} more rows)" if len(values) > 1 else ""
            self.warnings.append(
                f"{file}, row {values.index[0]}{more}, column {column}: {quoted(values.iloc[0])} {cause}"
            )

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note a refusal and go on, so that one unreadable file does not hide the faults of the next."""
        try:
            yield
        except InputError as error:
            self.add(str(error))

    def raise_if_any(self) -> None:
        if len(self.errors) == 1:
            raise InputError(self.errors[0])
        if self.errors:
            raise InputError("\n  ".join([f"{self._error_count:,} problems:", *self.errors]))
