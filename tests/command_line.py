"""Calls the p2app command in this process."""

from click.testing import CliRunner

from p2app_orchestration.cli.main import main


def p2app(*arguments, succeeds=True):
    """What the command printed. A traceback fails the test."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output
