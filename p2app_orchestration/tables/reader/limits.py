"""How large an input may be. A full Trialtrove pull is about half a million rows, in files of under 100 MB."""

from pathlib import Path
from typing import NoReturn

from p2app_orchestration.schema.errors import InputError

MAX_FILE_BYTES = 2 * 10**9
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
# A workbook is held in memory as a full rectangle, however few of its cells are filled.
MAX_SHEET_CELLS = 50_000_000
# Beyond this many cells for each that is filled, a workbook may have only so many more.
SHEET_CELLS_PER_VALUE, MAX_EMPTY_CELLS = 20, 5_000_000
MAX_CELL_CHARACTERS = 500_000
MAX_LIST_MEMBERS = 10_000


def refuse_size(where: Path | str, limit: int, unit: str) -> NoReturn:
    raise InputError(f"{where}: over the limit of {limit:,} {unit}.")


def check_size(where: Path | str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        refuse_size(where, limit, unit)
