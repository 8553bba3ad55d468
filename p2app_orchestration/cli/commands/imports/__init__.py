"""p2app import: one module per kind of source."""

import click

from p2app_orchestration.cli.discovery import commands_in

command = click.Group("import", commands_in(__name__), help="Make an extract from the files that you have.")
