"""Arguments and options that several commands share."""

from pathlib import Path

import click

extract_argument = click.argument("extract", required=False, type=click.Path(path_type=Path), envvar="P2APP_EXTRACT")
home_option = click.option(
    "--home",
    type=click.Path(path_type=Path, file_okay=False),
    default="p2app-home",
    show_default=True,
    envvar="P2APP_HOME",
    help="The folder that holds everything written.",
)
config_option = click.option(
    "--config",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    envvar="P2APP_CONFIG",
    help="A TOML file of settings.",
)
