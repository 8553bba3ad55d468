"""Sorts the given files by what they hold, and reads all but the registry's."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.dictionary import DICTIONARY
from p2app_orchestration.importers.public.layouts import Layout
from p2app_orchestration.importers.public.own_outcomes import OWN_OUTCOMES, OwnRow, read_own_rows
from p2app_orchestration.importers.public.registry import RegistryFiles
from p2app_orchestration.importers.public.regulators.decisions import LISTS, read_list
from p2app_orchestration.importers.public.regulators.listing import ListFile
from p2app_orchestration.importers.public.regulators.openfda import is_openfda, read_openfda
from p2app_orchestration.importers.public.substances import REGISTER, Register, register_of
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.corrections import with_corrected_headers
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, table_file
from p2app_orchestration.tables.reader.cells import Cells, read_cells, read_every_sheet, read_titles
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.table import check_headers

_UNKNOWN = "not recognised; if it holds your outcomes or a dictionary, map its headers in corrections/headers.csv"
_NO_LABEL = "openFDA's files hold no label of an approved new drug, and only labels say what is approved"
_NO_STATUS = "nothing says that its rows are approvals; add a column status with approved, failed or active"


@dataclass
class Inputs:
    registry: RegistryFiles = field(default_factory=RegistryFiles)
    lists: list[ListFile] = field(default_factory=list)
    dictionaries: list[tuple[Path, pd.DataFrame]] = field(default_factory=list)
    register: Register = field(default_factory=Register)
    own_rows: list[OwnRow] = field(default_factory=list)
    # Why each file that is not understood was not used.
    unused: dict[Path, str] = field(default_factory=dict)
    # What else was read, such as which of a workbook's sheets.
    notes: list[str] = field(default_factory=list)


def read_inputs(files: Iterable[InputFile], extract_folder: Path, date_order: str | None) -> Inputs:
    """A file that is not understood is listed, and stops nothing. One that is understood must be sound."""
    # The first layout that fits a file is taken.
    layouts = [
        replace(layout, aliases=with_corrected_headers(layout.headers, extract_folder, layout.table.name))
        for layout in (*(kind.layout for kind in LISTS), OWN_OUTCOMES, REGISTER, DICTIONARY)
    ]
    known = {spelling_key(header): header for layout in layouts for header in layout.headers}
    inputs = Inputs()
    of_openfda = []
    for file in files:
        if is_openfda(file):
            of_openfda.append(file)
            continue
        if inputs.registry.take(file):
            continue
        try:
            data = file.read()
            keys = set(map(spelling_key, read_titles(file.path, data, known)))
        except InputError as error:
            if file.is_named:
                raise
            inputs.unused[file.path] = str(error).removeprefix(f"{file.path}: ").removesuffix(".")
            continue
        if layout := next((layout for layout in layouts if layout.fits(keys)), None):
            _read_table(inputs, file, data, layout, date_order)
        else:
            inputs.unused[file.path] = _UNKNOWN if keys else "it is empty"
    if labels := read_openfda(of_openfda):
        inputs.lists.append(labels)
    else:
        inputs.unused |= {file.path: _NO_LABEL for file in of_openfda}
    if path := table_file(extract_folder / CORRECTIONS_FOLDER, OWN_OUTCOMES.table.name):
        cells = read_cells(path, OWN_OUTCOMES.headers, only_known=True)
        inputs.own_rows += read_own_rows(cells, date_order, is_named=True, is_correction=True) or []
    return inputs


def _read_table(inputs: Inputs, file: InputFile, data: bytes, layout: Layout, date_order: str | None) -> None:
    if layout.table == REGISTER.table:
        inputs.register = register_of(read_cells(file.path, layout.headers, only_known=True, data=data))
        inputs.notes.append(f"Read as the FDA's register of substances: {file.path.name}")
        return
    if layout.table == DICTIONARY.table:
        cells = read_cells(file.path, layout.headers, only_known=True, data=data)
        inputs.dictionaries.append((file.path, _dictionary_rows(cells)))
        inputs.notes += cells.notes
        return
    kind = next((kind for kind in LISTS if kind.layout.table == layout.table), None)
    sheets = list(read_every_sheet(file.path, layout.headers, data))
    if kind and all(cells.frame.empty for cells in sheets):
        inputs.unused[file.path] = f"this list ({kind.title}) has headers but no rows; download it again"
        return
    for cells in sheets:
        if not any(sign <= set(cells.frame) for sign in layout.signs):
            inputs.unused[cells.path] = _UNKNOWN
        elif kind:
            inputs.lists.append(read_list(cells, kind, date_order))
        elif (rows := read_own_rows(cells, date_order, is_named=file.is_named, is_correction=False)) is None:
            inputs.unused[cells.path] = _NO_STATUS
        else:
            inputs.own_rows += rows


def _dictionary_rows(cells: Cells) -> pd.DataFrame:
    """Text as written, or empty; years as numbers."""
    problems = Problems()
    check_headers(cells, DICTIONARY.table, problems)
    years = convert_cells(cells, [column for column in DICTIONARY.table.columns if column.kind != "text"], problems)
    problems.raise_if_any()
    texts = cells.frame.reindex(columns=DICTIONARY.table.column_names).astype(object).fillna("")
    return texts.drop(columns=list(years)).join(years)
