"""Running commands inside the test's own process, and the commands of a tutorial page."""

import contextlib
import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from surpriselab.cli.main import app

DOCS = Path(__file__).resolve().parents[2] / "docs"


def run_command(*arguments):
    """Return what `surpriselab ARGUMENTS` prints. Its errors are raised as they are."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def run_tutorial(page, folder, replacements=()):
    """Run the lines of a page's `sh` blocks in `folder`, and return all that they print.

    `replacements` are (text, instead) pairs, which shrink a job or put simulated observers in the chair.
    """
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    script = "".join(blocks)
    for text, instead in replacements:
        assert text in script, f"{page} no longer has {text!r}"
        script = script.replace(text, instead)
    printed = []
    with contextlib.ExitStack() as folders:
        folders.enter_context(contextlib.chdir(folder))
        for program, *arguments in filter(None, (shlex.split(line, True) for line in script.splitlines())):
            assert program in ("cd", "surpriselab"), f"{page} runs {program}"
            if program == "cd":
                folders.enter_context(contextlib.chdir(*arguments))
            else:
                printed.append(run_command(*arguments))
    return "".join(printed)
