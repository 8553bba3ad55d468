"""p2app import public: a trial registry, regulators' lists and drug dictionaries."""

from datetime import date
from functools import partial
from pathlib import Path

import click

from p2app_orchestration.cli.import_options import area_option, date_order_option, out_option, snapshot_option


@click.command("public")
@click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path))
@out_option
@snapshot_option("The day on which the trials were downloaded.  [default: their last update]")
@area_option("Make pairs only in this therapeutic area, such as Oncology or CNS.")
@click.option(
    "--quiet-years",
    type=click.FloatRange(0.5, 50),
    default=3,
    show_default=True,
    help="A pair has failed after this long without a trial under way.",
)
@click.option("--all-diseases", is_flag=True, help="Keep diseases whose trials seem to be mostly missing.")
@click.option("--keep-hindsight", is_flag=True, help="Keep mechanisms that are known mainly for drugs that did well.")
@date_order_option
def command(
    paths: tuple[Path, ...],
    out: Path,
    snapshot: date | None,
    areas: tuple[str, ...],
    quiet_years: float,
    all_diseases: bool,
    keep_hindsight: bool,
    date_order: str | None,
) -> None:
    """Import public files, each recognised by its content.

    \b
    Trials:     AACT's zip or tables, or ClinicalTrials.gov's JSON or CSV
    Approvals:  the FDA's new drugs, accelerated approvals and orphan list,
                the EMA's table of medicines, the PMDA's approvals,
                or your own table (drug, indication, status, date)
    Optional:   ChEMBL, DrugBank's vocabulary or your own drug dictionary
    """
    from p2app_orchestration.importers.public.importer import Options, import_public_to

    options = Options(snapshot, date_order, quiet_years, areas, all_diseases, keep_hindsight)
    extract, summary = import_public_to(paths, out, options, partial(click.echo, err=True))
    click.echo(summary)
    if (extract.pairs["status"] == "approved").any():
        click.echo(f"Next: p2app run {out}")
