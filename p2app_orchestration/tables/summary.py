"""An extract in a few lines, for the terminal."""

import textwrap

import pandas as pd

from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.tables import EXTRACT_TABLES


def describe_extract(extract: Extract) -> str:
    facts = [f"Snapshot {extract.snapshot}", *([f"source: {extract.source}"] if extract.source else [])]
    if extract.presplit_cutoff:
        facts.append(f"pre-split at cutoff {extract.presplit_cutoff}")
    details = {"pairs": _tally(extract.pairs["status"]), "trials": _tally("phase " + extract.trials["phase"])}
    lines, empty = ["; ".join(facts)], []
    for table in EXTRACT_TABLES:
        frame = getattr(extract, table.name)
        lines.append(f"  {table.name:<12}{len(frame):>10,}  {details.get(table.name, '')}".rstrip())
        empty += [f"{table.name}.{c.name}" for c in table.columns if not c.presplit_only and frame[c.name].isna().all()]
    if empty:
        lines.append(textwrap.fill(f"Columns without values: {', '.join(empty)}", 100, subsequent_indent="  "))
    return "\n".join(lines)


def _tally(values: pd.Series) -> str:
    return ", ".join(f"{count:,} {value}" for value, count in values.value_counts().sort_index().items())
