"""analyses.html and its tables. They stand outside the cutoff's results, which each run swaps as one whole."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from p2app_orchestration.analyst.provenance import describe_provenance, flat_settings
from p2app_orchestration.pages.page import render
from p2app_orchestration.project import Project
from p2app_orchestration.schema.on_demand import ANALYSES
from p2app_orchestration.schema.results import SIMULATED_NOTICE
from p2app_orchestration.storage.home import Home, write_aside
from p2app_orchestration.storage.store import Entry
from p2app_orchestration.tables.spreadsheet_text import write_csv

SECTION_FILE = "section.html"


def section(analysis: str, **context: Any) -> dict[str, bytes]:
    """An analysis's part of the page, as a file to store with its tables."""
    return {SECTION_FILE: render(f"analyses/{analysis}.html", **context).encode()}


def ruled_out(cause: str) -> dict[str, bytes]:
    return section("ruled_out", cause=cause)


def page_path(home: Home, year: int) -> Path:
    return home.root / "analyses" / str(year) / "analyses.html"


def write_page(project: Project, year: int, entries: Mapping[str, Entry]) -> Path:
    """`entries` are the analyses that are current. The page names the others, and their old tables are removed."""
    path, cutoff = page_path(project.home, year), project.cutoff(year)
    provenance = project.provenance.as_dict(cutoff)
    sections = {name: (entry.folder / SECTION_FILE).read_text(encoding="utf-8") for name, entry in entries.items()}
    page = render(
        "analyses/page.html",
        headings=ANALYSES,
        sections={name: Markup(body) for name, body in sections.items()},
        cutoff=cutoff,
        is_simulated=project.provenance.is_simulated,
        simulated_notice=SIMULATED_NOTICE,
        about=describe_provenance(provenance) | flat_settings(provenance["settings"]),
    )
    with project.home.lock(f"analyses-page-{year}"):
        (tables := path.parent / "tables").mkdir(parents=True, exist_ok=True)
        for outdated in [file for name in ANALYSES for file in tables.glob(f"{name}-*.csv")]:
            outdated.unlink()
        for name, entry in entries.items():
            for title, table in entry.tables().items():
                marked = table.assign(data="simulated") if project.provenance.is_simulated else table
                write_csv(marked, tables / f"{name}-{title}.csv", float_format="%.6g")
            for file in entry.files():
                if file.suffix == ".toml":
                    write_aside(path.parent / file.name, file.read_bytes())
        write_aside(path, page.encode())
    return path
