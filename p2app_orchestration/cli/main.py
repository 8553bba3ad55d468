"""The entry point: gathers the commands and shows a user's mistake without a traceback."""

import errno
from typing import Any

import click

from p2app_orchestration.cli.discovery import commands_in
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.process import collect_garbage_seldom, configure_libraries


class _PlainErrorGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        configure_libraries()
        collect_garbage_seldom()
        try:
            return super().invoke(ctx)
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory: the input is too large for what this process may use."
            ) from error
        except (InputError, OSError) as error:
            if getattr(error, "errno", None) == errno.EPIPE:
                raise
            path = getattr(error, "filename", None)
            raise click.ClickException(f"{path}: {error.args[-1]}." if path else str(error)) from error


@click.group(cls=_PlainErrorGroup, commands=commands_in("p2app_orchestration.cli.commands"))
@click.version_option(package_name="p2app")
def main() -> None:
    """Predict whether a drug in clinical development will be approved for an indication, and when."""
