"""The FDA's register of substances (UNII): their codes, brands and chemical names, whatever became of them."""

import re
import string
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.drug_words import plain_drug_name
from p2app_orchestration.schema.errors import InputError

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?name\ttype\tunii\tdisplay name\r?\n", re.IGNORECASE)
_NOT_IN_A_KEY = (string.punctuation + " ").encode() + bytes(range(128, 256))


class Substance(NamedTuple):
    # Without its salt.
    name: str
    # Whether the WHO or a like body has named it.
    is_official: bool


@dataclass(frozen=True)
class Register:
    """Without its file, it knows nothing."""

    # A million names, so they stay in columns: key (as `name_key` spells it), substance and is_official.
    names: pa.Table | None = None

    def substances_named(self, keys: Collection[str]) -> dict[str, Substance]:
        """A name that stands for several substances is left out."""
        found: dict[str, dict[str, bool]] = defaultdict(dict)
        for key, substance, is_official in self._rows("key", keys):
            name = plain_drug_name(substance)
            found[key][name] = found[key].get(name, False) or is_official
        return {key: Substance(*meant.popitem()) for key, meant in found.items() if len(meant) == 1}

    def all_names_of(self, keys: Collection[str]) -> dict[str, list[str]]:
        """The keys of every name of the substances that have these."""
        asked = {key: substance for key, substance, _ in self._rows("key", keys)}
        of_substance = defaultdict(list)
        for key, substance, _ in self._rows("substance", asked.values()):
            of_substance[substance].append(key)
        return {key: of_substance[substance] for key, substance in asked.items()}

    def _rows(self, column: str, values: Collection[str]) -> list[tuple[str, str, bool]]:
        if self.names is None:
            return []
        rows = self.names.filter(pc.is_in(self.names[column], pa.array(list(values), pa.string())))
        return list(zip(*rows.to_pydict().values(), strict=True))


def is_register(file: InputFile) -> bool:
    return bool(_HEADER.match(file.start()))


def read_register(file: InputFile) -> Register:
    text = file.read()
    try:
        rows = _columns(text, "kind", "substance")
        keys = _columns(text.translate(None, _NOT_IN_A_KEY).lower(), "key")["key"]
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.path}: the table is cut off or damaged ({str(error)[:120]!r}).") from error
    official = rows["substance"].filter(pc.equal(rows["kind"], "of")).combine_chunks()
    columns = {"key": keys, "substance": rows["substance"], "is_official": pc.is_in(rows["substance"], official)}
    return Register(pa.table(columns))


def _columns(text: bytes, *wanted: str) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=["key", "kind", "unii", "substance"], skip_rows=1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
    )
