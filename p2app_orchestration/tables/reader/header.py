"""Finds the header among a file's first rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from p2app_orchestration.tables.reader.spelling import spelling_key

ROWS_SEARCHED = 100

_NUMBER = re.compile(r"[-+]?[\d.,]+")


@dataclass(frozen=True)
class Header:
    position: int
    cells: list[str]
    # Higher for a likelier header: decides between separators, and between sheets.
    merit: tuple[int, int]


def find_header(rows: Sequence[Sequence[str]], known: Mapping[str, str]) -> Header | None:
    """The first row with the most known headers (by spelling key); else the first that spans the table."""
    stripped = [[cell.strip() for cell in row] for row in rows]
    filled = [sum(map(bool, row)) for row in stripped]
    if not any(filled):
        return None
    matches = [len({known.get(spelling_key(cell[:200])) for cell in row} - {None}) if known else 0 for row in stripped]
    position = matches.index(max(matches)) if any(matches) else _first_spanning_row(stripped, filled)
    cells = stripped[position]
    is_table = len(cells) > 1 and not all(_NUMBER.fullmatch(cell) for cell in cells)
    rows_in_line = sum(len(row) == len(cells) for row in stripped[position:]) if is_table else 0
    return Header(position, cells, (matches[position], rows_in_line - (len(cells) > 1 and not is_table)))


def _first_spanning_row(rows: list[list[str]], filled: list[int]) -> int:
    # A title fills a cell or two. A header fills all, or all but the one above a row index.
    counts = sorted(count for count in filled if count)
    usual = counts[len(counts) * 3 // 4]
    return next(
        position
        for position, (row, count) in enumerate(zip(rows, filled, strict=True))
        if count and (count + (not row[0]) >= usual or count > max(2, usual / 2))
    )
