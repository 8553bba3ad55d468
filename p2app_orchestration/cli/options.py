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
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the file that --out names.")


def require_unused(out: Path | None, overwrite: bool) -> None:
    """A slip of the name must not cost the user a sheet or a table of the extract."""
    if out and out.exists() and not overwrite:
        raise click.BadParameter(f"{out} exists. Choose another name, or add --overwrite.", param_hint="--out")
