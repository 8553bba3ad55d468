"""analyses.html and its tables. They stand outside the cutoff's results, which each run swaps as one whole."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from markupsafe import Markup

from p2app_orchestration.analyst.provenance import describe_provenance, flat_settings
from p2app_orchestration.challenge.analyses.elicitation import SETTINGS_FILE
from p2app_orchestration.pages.page import render
from p2app_orchestration.project import Project
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.on_demand import ANALYSES
from p2app_orchestration.schema.results import SIMULATED_NOTICE
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.store import Entry
from p2app_orchestration.storage.writer import RECEIPT_NAME, check_folder, write_folder
from p2app_orchestration.tables.spreadsheet_text import result_csv

SECTION_FILE = "section.html"
COMMAND = "analyses"


def page_path(home: Home, year: int) -> Path:
    return home.root / "analyses" / str(year) / "analyses.html"


def write_elicited_settings(home: Home, year: int, content: bytes, opinions_path: Path) -> None:
    with home.lock(f"analyses-page-{year}"):
        folder = page_path(home, year).parent
        write_folder(folder, {SETTINGS_FILE: content}, command=COMMAND, sources=[home.root, opinions_path])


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
    tables = {
        f"{name}-{title}.csv": result_csv(table, is_simulated=project.provenance.is_simulated)
        for name, entry in entries.items()
        for title, table in entry.tables().items()
    }
    with project.home.lock(f"analyses-page-{year}"):
        _publish(path, page.encode(), tables, project.home)
    return path


def _publish(path: Path, page: bytes, tables: Mapping[str, bytes], home: Home) -> None:
    folder = path.with_name("tables")
    if path.exists() and folder.is_dir() and not (folder / RECEIPT_NAME).exists():
        # Homes of the first release have no receipts, so there the names must tell which files are ours.
        for file in (path, *(folder / name for name in tables)):
            file.unlink(missing_ok=True)
    check_folder(path.parent, [path.name], command=COMMAND)
    write_folder(folder, tables, command=COMMAND, sources=[home.root])
    write_folder(path.parent, {path.name: page}, command=COMMAND, sources=[home.root])
    for outdated in [file for file in folder.glob("*.csv") if file.name not in tables]:
        with suppress(InputError):  # the user's own file, or one that was edited, stays
            check_folder(folder, [outdated.name], command=COMMAND)
            outdated.unlink()
