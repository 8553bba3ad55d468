"""Tells the rows of data from blank rows, repeated headers, footnotes and damage."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.header import Header
from p2app_orchestration.tables.reader.spelling import spelling_key

# A cell is text or, from a workbook, also a number or a date.
NumberedRows = Iterator[tuple[int, list[Any]]]

# Comes along with a table that was copied from a chat or a manual.
_CODE_FENCE = "```"


def data_rows(path: Path, header: Header, rows: Iterator[list[Any]], is_ended: bool) -> NumberedRows:
    """The numbered rows under the header, each as wide as it. `is_ended`: the file's last line has its line break."""
    numbered = islice(enumerate(rows, start=1), header.position + 1, None)
    return _at_full_width(path, _without_layout(path, header, numbered), len(header.cells), is_ended)


def _without_layout(path: Path, header: Header, rows: NumberedRows) -> NumberedRows:
    header_keys = [spelling_key(title) for title in header.cells]
    lead = next(position for position, title in enumerate(header.cells) if title)
    lead_title = header.cells[lead].casefold()
    # A phrase alone on its row, below a gap, is a note if only the end of the file or another header follows it.
    notes: list[tuple[int, list[Any]]] = []
    is_below_gap = False
    for number, row in rows:
        if number > limits.MAX_ROWS + header.position + 1:
            limits.refuse_size(path, limits.MAX_ROWS, "rows")
        if _is_blank(row) or row[0] == _CODE_FENCE:
            is_below_gap = True
        elif (
            len(row) > lead
            and str(row[lead]).strip(' \ufeff"').casefold() == lead_title
            and [spelling_key(str(cell)) for cell in row[: len(header_keys)]] == header_keys
        ):
            notes.clear()
        elif is_below_gap and len(header_keys) > 1 and _is_lone_phrase(row):
            notes.append((number, row))
        else:
            yield from notes
            notes.clear()
            is_below_gap = False
            yield number, row


def _is_blank(row: list[Any]) -> bool:
    return not any(map(str.strip, map(str, row)))


def _is_lone_phrase(row: list[Any]) -> bool:
    filled = [cell for cell in row if str(cell).strip()]
    return len(filled) == 1 and isinstance(filled[0], str) and " " in filled[0].strip()


def _at_full_width(path: Path, rows: NumberedRows, width: int, is_ended: bool) -> NumberedRows:
    # Some writers leave out a row's empty last cells. In a file that spells them out, a short row has lost something.
    first_short, last, spells_out_empty_ends = None, 0, False
    for last, row in rows:
        if len(row) < width:
            first_short = first_short or (last, len(row))
            row = row + [""] * (width - len(row))
        elif len(row) > width and not _is_blank(row[width:]):
            raise InputError(
                f"{path}, row {last}: {len(row)} cells under a header of {width}. "
                "Put quotation marks around a value that contains the separator."
            )
        elif row[width - 1] == "":
            spells_out_empty_ends = True
        yield last, row
    if first_short and first_short[0] == last and not is_ended:
        raise InputError(f"{path}, row {last}: the file is cut off: it ends in the middle of this row.")
    if first_short and spells_out_empty_ends:
        number, count = first_short
        raise InputError(f"{path}, row {number}: cut off or damaged: only {count} of the header's {width} cells.")
