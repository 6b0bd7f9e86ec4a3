"""`init` and `check`."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import SurpriselabError
from .common import say

if TYPE_CHECKING:
    from ..study.session_names import SessionName

app = typer.Typer()

StudyOption = Annotated[
    Path | None, typer.Option("--study", help="The study folder.", show_default="the nearest study.toml")
]
Subject = Annotated[str, typer.Option(help="The participant's ID: letters and digits.")]
SessionLabel = Annotated[str, typer.Option("--session", help="Give 2, 3... when a participant comes back.")]
Pilot = Annotated[
    bool,
    typer.Option("--pilot", help="Run in a window on any display. The data is marked, and not analysed."),
]
Observers = Annotated[int, typer.Option(min=1, help="How many observers to simulate.")]


def terminal_confirmation() -> Callable[[str], bool] | None:
    """Return a function that asks a yes/no question, or None if nobody is at a terminal to answer."""
    return typer.confirm if sys.stdin is not None and sys.stdin.isatty() else None


def session_state(name: "SessionName", n_remaining: int, unit: str) -> str:
    """Say whose session it was, of what kind, and whether it is finished."""
    if n_remaining != 1:
        unit += "s"
    marks = "SIMULATED " if name.simulated else ""
    if name.pilot:
        marks += "PILOT "
    state = (
        f"stopped with {n_remaining} {unit} to go. The same command resumes it" if n_remaining else "finished"
    )
    return f"{marks}sub-{name.subject}, session {name.session}: {state}."


def subject_range(subjects: Iterable[str]) -> str:
    """Name the first and the last of some participants."""
    first, *others = dict.fromkeys(subjects)
    return f"sub-{first} to sub-{others[-1]}" if others else f"sub-{first}"


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or one with your stimuli.")],
    width_cm: Annotated[float | None, typer.Option(help="The width of the screen's lit area.")] = None,
    distance_cm: Annotated[float | None, typer.Option(help="From the eyes to the screen.")] = None,
) -> None:
    """Make a study folder, with its settings in study.toml."""
    from ..study.folder import SETTINGS_FILE, create_study

    create_study(folder, width_cm=width_cm, distance_cm=distance_cm)
    say(f"Made the study. Its settings are in {folder / SETTINGS_FILE}.")
    if width_cm is None or distance_cm is None:
        say("Enter the screen's width and the viewing distance there: degrees and eye tracking need them.")
    say("Then, in that folder on the lab's computer, run `surpriselab check`.")


@app.command()
def check(
    study: StudyOption = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Check a window, and only report.")] = False,
    eyelink: Annotated[bool, typer.Option("--eyelink", help="Also rehearse with the EyeLink.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The report; by default rig-check.txt in the study.")
    ] = None,
) -> None:
    """Check the display, keys, disk, and any trigger port and sound device, in about half a minute."""
    from ..experiments.rig_report import REPORT_FILE
    from ..study.folder import open_study
    from ..workflows.rig_check import check_rig

    opened = open_study(study)
    output = output or opened.root / REPORT_FILE
    say(f"The report goes to {output}. Attach it if you tell us of a problem.")
    findings = check_rig(opened, pilot=pilot, eyelink=eyelink, output=output)
    say(*(finding.line() for finding in findings))
    failed = [finding for finding in findings if finding.level == "fail"]
    if failed and not pilot:
        raise SurpriselabError(f"This rig is not ready for a participant, only for --pilot. {failed[0].text}")
