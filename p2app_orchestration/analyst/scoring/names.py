"""Finds drugs and indications by id or name, as people type them."""

from collections.abc import Sequence
from difflib import get_close_matches

import pandas as pd

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.problems import quoted
from p2app_orchestration.tables.reader.spelling import name_key

SUGGESTION_COUNT = 3
# Each search for near matches reads all names, so a long file gets them for its first few strangers only.
MAX_SEARCHES = 10


class Directory:
    """The ids and names of one kind of thing."""

    def __init__(self, kind: str, table: pd.DataFrame) -> None:
        self.kind = kind
        self._ids = table[f"{kind}_id"].astype("str")
        self._names = table["name"].astype("str").fillna(self._ids)

    def matches(self, texts: pd.Series) -> dict[str, list[str]]:
        """The ids that each distinct text may mean: by exact id, else by id in any case, else by name."""
        left = texts.dropna().drop_duplicates()
        found: dict[str, list[str]] = {}
        for spellings, key in ((self._ids, _as_typed), (self._ids, _id_keys), (self._names, _name_keys)):
            if len(left):
                keys, wanted = key(spellings), key(left)
                is_wanted = is_among(keys, wanted)
                by_key: dict[str, list[str]] = {}
                for spelling, id_ in zip(keys[is_wanted], self._ids[is_wanted], strict=True):
                    by_key.setdefault(spelling, []).append(id_)
                found |= {text: by_key[word] for text, word in zip(left, wanted, strict=True) if word in by_key}
                left = left[[text not in found for text in left]]
        return found

    def find(self, text: str) -> str:
        """The id of the one thing that the text means."""
        ids = self.matches(pd.Series([text.strip()], dtype="str")).get(text.strip(), [])
        if len(ids) != 1:
            raise InputError(f"{quoted(text)} {self.ambiguity(ids) if ids else self.absence(text)}")
        return ids[0]

    def labels(self, ids: pd.Series) -> pd.Series:
        """Each id's name; the id itself if it has none."""
        is_wanted = is_among(self._ids, ids)
        return ids.map(dict(zip(self._ids[is_wanted], self._names[is_wanted], strict=True))).astype("str").fillna(ids)

    def ambiguity(self, ids: list[str]) -> str:
        return f"names {len(ids)} {self.kind}s; use one of their ids: {', '.join(map(quoted, ids[:10]))}."

    def absence(self, text: str) -> str:
        return f"is no {self.kind}'s name or id in the extract.{self.suggestion(text)}"

    def suggestion(self, text: str) -> str:
        return did_you_mean(text, self._names)


def did_you_mean(text: str, names: Sequence[str] | pd.Series) -> str:
    """A sentence with the names that contain or resemble the text, to follow another; empty if there are none.

    >>> did_you_mean("pembrolizimab", ["Pembrolizumab", "nivolumab"])
    " Did you mean 'Pembrolizumab'?"
    """
    typed, spellings = text[:100].lower(), pd.Series(names, dtype="str")
    keys = spellings.str.lower()
    near = sorted(keys[keys.str.contains(typed, regex=False) & (len(typed) > 2)].unique().tolist(), key=len)
    if not near:
        # A slip seldom changes both ends of a word, and comparing with every name would be slow.
        is_alike = (keys.str.startswith(typed[:2]) | keys.str.endswith(typed[-3:])) & (
            (keys.str.len() - len(typed)).abs() <= 1 + len(typed) // 4
        )
        near = get_close_matches(typed, keys[is_alike].unique().tolist(), SUGGESTION_COUNT, cutoff=0.8)
    shown = [quoted(spellings[keys == key].iloc[0]) for key in near[:SUGGESTION_COUNT]]
    return f" Did you mean {' or '.join(shown)}?" if shown else ""


def _as_typed(texts: pd.Series) -> pd.Series:
    return texts


def _id_keys(ids: pd.Series) -> pd.Series:
    # A spreadsheet drops leading zeros.
    return ids.str.lower().str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _name_keys(names: pd.Series) -> pd.Series:
    """`name_key`, which for plain ASCII can be taken of a whole column at once."""
    others = names[~names.str.isascii()].map(name_key).astype("str")
    return names.str.lower().str.replace(r"\s+", "", regex=True).mask(names.index.isin(others.index), others)
