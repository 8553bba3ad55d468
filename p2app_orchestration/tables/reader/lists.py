"""Cells that hold several values."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.schema.columns import LIST_SEPARATOR, Column
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.spelling import name_key
from p2app_orchestration.tables.reader.words import parse_text, vocabulary_of


def tidy_lists(cells: pa.Array, column: Column, corrections: Mapping[str, str]) -> tuple[pa.Array, dict[str, str]]:
    """The cells with each value once, in one spelling and none missing; and why any cell is refused."""
    lists = pc.split_pattern(cells, LIST_SEPARATOR, max_splits=limits.MAX_LIST_MEMBERS)
    too_long = cells.filter(pc.greater(pc.list_value_length(lists), limits.MAX_LIST_MEMBERS)).to_pylist()
    members = lists.flatten().dictionary_encode()
    given = members.indices.to_numpy()
    spelled = _spellings(members.dictionary.to_pylist(), np.bincount(given), column, corrections).dictionary_encode()
    codes, owners = spelled.indices.fill_null(-1).to_numpy()[given], pc.list_parent_indices(lists).to_numpy()
    _, firsts = np.unique(owners * (len(spelled) + 1) + codes, return_index=True)
    kept = np.sort(firsts[codes[firsts] >= 0])
    offsets = np.searchsorted(owners[kept], np.arange(len(cells) + 1))
    tidy = pa.LargeListArray.from_arrays(
        offsets, spelled.dictionary.take(codes[kept]), mask=pa.array(np.diff(offsets) == 0)
    )
    causes = dict.fromkeys(too_long, f"is over the limit of {limits.MAX_LIST_MEMBERS:,} values in a list")
    return pc.binary_join(tidy, pa.scalar(LIST_SEPARATOR, pa.large_string())), causes


def _spellings(members: list[str], counts: np.ndarray, column: Column, corrections: Mapping[str, str]) -> pa.Array:
    """One spelling for each member: the vocabulary's, else the commonest of its case and spacing."""
    vocabulary = vocabulary_of(column)
    commonest: dict[str, str] = {}
    spellings: dict[str, str | None] = {}
    ranks = pa.table({"count": -counts, "is_upper": list(map(str.isupper, members)), "member": members})
    for member in ranks.sort_by([(name, "ascending") for name in ranks.column_names])["member"].to_pylist():
        text = parse_text(" ".join(member.split()), vocabulary, corrections)
        spellings[member] = text and commonest.setdefault(name_key(text), text)
    return pa.array([spellings[member] for member in members], pa.large_string())
