"""Sorts the given files by what they hold, and reads the small tables."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.input_files import InputFile, file_on_disk
from p2app_orchestration.importers.public.dictionary import DICTIONARY
from p2app_orchestration.importers.public.layouts import EMA, FDA_ORPHAN, OWN_OUTCOMES, Layout
from p2app_orchestration.importers.public.registry import RegistryFiles
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.corrections import with_corrected_headers
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, table_file
from p2app_orchestration.tables.reader.cells import read_cells, read_titles
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.table import check_headers


@dataclass
class Inputs:
    date_order: str | None
    # With the user's header corrections, by the name of the table.
    layouts: dict[str, Layout]
    registry: RegistryFiles = field(default_factory=RegistryFiles)
    tables: dict[str, list[InputFile]] = field(default_factory=lambda: defaultdict(list))
    unused: list[InputFile] = field(default_factory=list)
    # Those of the unused that are no table of AACT: one may be the user's approvals, under other headers.
    unrecognised: list[InputFile] = field(default_factory=list)

    def read(self, layout: Layout) -> list[tuple[Path, pd.DataFrame]]:
        name = layout.table.name
        return [(file.path, read_layout(file, self.layouts[name], self.date_order)) for file in self.tables[name]]

    def read_correction(self, layout: Layout, extract_folder: Path) -> list[tuple[Path, pd.DataFrame]]:
        path = table_file(extract_folder / CORRECTIONS_FOLDER, layout.table.name)
        return [(path, read_layout(file_on_disk(path), layout, self.date_order))] if path else []


def sort_files(files: Iterable[InputFile], extract_folder: Path, date_order: str | None) -> Inputs:
    layouts = {
        layout.table.name: replace(
            layout, aliases=with_corrected_headers(layout.headers, extract_folder, layout.table.name)
        )
        for layout in (FDA_ORPHAN, EMA, OWN_OUTCOMES, DICTIONARY)
    }
    known = {spelling_key(header): header for layout in layouts.values() for header in layout.headers}
    inputs = Inputs(date_order, layouts)
    for file in files:
        if inputs.registry.take(file):
            continue
        keys = set(map(spelling_key, read_titles(file.path, file.read(), known)))
        if name := _layout_name(layouts, keys):
            inputs.tables[name].append(file)
        elif file.is_named:
            raise InputError(
                f"{file.path}: not recognised. Expected an AACT table, ClinicalTrials.gov's JSON, the FDA's orphan "
                "list, the EMA's table of medicines, your approvals (columns drug, indication, date) or a drug "
                "dictionary (name, with synonyms or mechanisms). Other headers can be mapped in "
                f"{extract_folder / CORRECTIONS_FOLDER / 'headers.csv'}."
            )
        else:
            inputs.unused.append(file)
            inputs.unrecognised.append(file)
    return inputs


def _layout_name(layouts: dict[str, Layout], keys: set[str]) -> str | None:
    fitting = [name for name, layout in layouts.items() if layout.fits(keys)]
    # A dictionary may name indications too, but it has no column of dates.
    is_dated = any(name == "date" and spelling_key(h) in keys for h, name in layouts["outcomes"].headers.items())
    return (
        "dictionary"
        if "dictionary" in fitting and fitting[0] == "outcomes" and not is_dated
        else next(iter(fitting), None)
    )


def read_layout(file: InputFile, layout: Layout, date_order: str | None) -> pd.DataFrame:
    """Text as written, or empty; other kinds converted, with their text kept under `NAME_text`."""
    cells = read_cells(file.path, layout.headers, only_known=True, data=file.read())
    problems = Problems()
    check_headers(cells, layout.table, problems)
    typed = [column for column in layout.table.columns if column.kind != "text"]
    converted = convert_cells(cells, typed, problems, date_order=date_order)
    problems.raise_if_any()
    texts = cells.frame.reindex(columns=layout.table.column_names).astype(object).fillna("")
    return texts.rename(columns={column.name: f"{column.name}_text" for column in typed}).join(converted)
