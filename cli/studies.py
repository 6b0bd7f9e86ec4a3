"""`init` and `check`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import say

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
