"""What the importing commands share."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from p2app_orchestration.schema.vocabularies import THERAPEUTIC_AREAS

out_option = click.option("--out", required=True, type=click.Path(path_type=Path), help="The extract's folder.")
date_order_option = click.option(
    "--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2015."
)


def snapshot_option(help: str, default: str | None = None) -> Callable[[Any], Any]:
    def as_day(_context: click.Context, _option: click.Parameter, moment: datetime | None) -> date | None:
        return moment.date() if moment else None

    day = click.DateTime(["%Y-%m-%d"])
    return click.option(
        "--snapshot", type=day, metavar="YYYY-MM-DD", default=default, show_default=True, callback=as_day, help=help
    )


def area_option(help: str) -> Callable[[Any], Any]:
    area = click.Choice(THERAPEUTIC_AREAS, case_sensitive=False)
    return click.option("--area", "areas", multiple=True, type=area, metavar="AREA", help=f"{help} Can be repeated.")


def source_option(default: str) -> Callable[[Any], Any]:
    help = 'What results call the data. Begin it with "simulated" if it is.'
    return click.option("--source", default=default, show_default=True, help=help)
