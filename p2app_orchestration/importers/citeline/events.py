"""A drug's dated events: three lists side by side in the drug view, or one event to a row."""

import re
from itertools import zip_longest

import pandas as pd

from p2app_orchestration.importers.citeline.reading import Reading
from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.schema.columns import Column
from p2app_orchestration.tables.reader.cells import Cells, cells_of_frame
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.words import plain_ids

APPROVAL, FAILURE, ORPHAN, FILING, OTHER = "approval", "failure", "orphan", "filing", "other"

# The first pattern that fits decides. Filings, opinions and permissions to run a trial speak of approval but are none.
_KINDS = [
    (OTHER, r"orphan.*(withdr|revo|remov|appl|request)"),
    (ORPHAN, r"orphan"),
    (FAILURE, r"discontinu|no development|suspen|ceased"),
    (
        OTHER,
        r"non.?approv|\bnot\b|recommend|opinion|reject|refus|withdr|expect|\bplan|approvable|tentative|emergency|"
        r"designat|\bind\b|\bcta\b|trial|licen[cs]ing|patent",
    ),
    (FILING, r"pre.?regist|filing|filed|submi|applica"),
    (APPROVAL, r"approv|registration|registered|launch|marketing authori"),
]
# Types that leave it to the details to say what happened.
_VAGUE_TYPE = r"^$|status (change|advance|reversion)|(phase|status) change|change in|^(update|regulatory|other)$"


def read_events(files: list[Cells], reading: Reading, report: ImportReport) -> pd.DataFrame:
    """One row per event: file, row, drug_id, date, type, details and kind."""
    frames, misaligned = [], []
    for cells in files:
        if "event_dates" not in cells.frame:
            continue
        texts = cells.frame.reindex(columns=["event_dates", "event_types", "event_details"]).astype("str").fillna("")
        rows = []
        for row, drug_id, cell in zip(texts.index, plain_ids(cells.frame["drug_id"])[0], texts.to_numpy(), strict=True):
            events, is_aligned = _split_events(*cell)
            rows += [(row, drug_id, *event) for event in events]
            if not is_aligned:
                misaligned.append((cells.path.name, row, drug_id))
        frames.append(_dated(cells, pd.DataFrame(rows, columns=["row", "drug_id", "date", "type", "details"]), reading))
    unpaired = pd.DataFrame(misaligned, columns=["file", "row", "drug_id"])
    report.list_rows("unread_events", unpaired, "Drugs whose event dates, types and details do not line up")
    empty = pd.DataFrame(columns=["file", "row", "drug_id", "type", "details"]).assign(date=pd.to_datetime([]))
    found = pd.concat(frames, ignore_index=True).dropna(subset="date") if frames else empty
    types = {text: reading.corrected("event_type", text) for text in found["type"].unique()}
    return found.assign(kind=list(map(event_kind, found["type"].map(types), found["details"])))


def event_kind(event_type: str, details: str) -> str:
    text = " ".join(event_type.casefold().split())
    if text in (APPROVAL, FAILURE, ORPHAN, FILING, OTHER):
        return text
    if re.search(_VAGUE_TYPE, text):
        text = details.casefold()
    return next((kind for kind, pattern in _KINDS if re.search(pattern, text)), OTHER)


def _split_events(dates: str, types: str, details: str) -> tuple[list[tuple[str, str, str]], bool]:
    """The events of one row, and whether its lists line up. A list that does not is left out, never guessed."""
    days = [day.strip() for day in re.split(r"[\n;|]", dates)] if dates else []
    if len(days) <= 1:
        return [(day, types, details) for day in days], True
    lists = [_split_into(text, len(days)) for text in (types, details)]
    events = list(zip_longest(days, lists[0] or [], lists[1] or [], fillvalue=""))
    # Without its details, an approval might be given to the wrong disease.
    is_aligned = None not in lists
    return events if is_aligned else [], is_aligned


def _split_into(text: str, count: int) -> list[str] | None:
    if not text:
        return []
    for separator in ("\n", "|", ";"):
        if len(parts := text.split(separator)) == count:
            return [part.strip() for part in parts]
    return None


def _dated(cells: Cells, events: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    texts = cells_of_frame("", events[["date"]].astype("str")).frame.set_axis(events["row"])
    days = convert_cells(
        Cells(cells.path, texts, {"date": cells.spellings["event_dates"]}),
        [Column("date", "date", "")],
        reading.problems,
        date_order=reading.date_order,
        latest=reading.snapshot,
    )
    return events.assign(file=str(cells.path), date=days["date"].to_numpy())
