"""p2app ui."""

from pathlib import Path

import click

from p2app_orchestration.cli.options import config_option, extract_argument, home_option


@click.command("ui")
@extract_argument
@home_option
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The port on localhost.")
@config_option
def command(extract: Path | None, home: Path, port: int, config: Path | None) -> None:
    """Open the pipeline in Dagster's web UI, with its schedules and sensors.

    It shows what `p2app run` did in the same home. With no EXTRACT, it takes the home's last.
    Stop it with Ctrl-C.
    """
    from p2app_orchestration.cli.ui.launcher import require_free_port, serve
    from p2app_orchestration.project import Project
    from p2app_orchestration.schema.settings.run import read_settings
    from p2app_orchestration.storage.home import Home

    require_free_port(port)
    settings, known = read_settings(config), Home(home.expanduser())
    extract = extract or known.last_extract()
    if extract and extract.is_dir() and known.exists():
        # A home's runs stay in view even while its extract.toml is faulty.
        serve(Project(extract.resolve(), Home.open(home, [extract]), settings), port, config)
    else:
        serve(Project.open(extract, home, settings), port, config)
