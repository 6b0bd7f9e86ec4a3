"""The command line, run in this process, which saves a second of start-up for each command."""

from typer.testing import CliRunner

from surpriselab.cli.main import app


def run(*arguments):
    """Return what a command prints. It must succeed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output
