"""`surpriselab rsvp export`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Workers, say
from .rsvp_sessions import Sets
from .studies import StudyOption

app = typer.Typer()


@app.command()
def export(
    sets: Sets,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    study: StudyOption = None,
    workers: Workers = None,
) -> None:
    """Write a Builder experiment that runs with PsychoPy alone."""
    from ..core.notebook import counted
    from ..workflows.rsvp_export import export_rsvp_experiment

    made = export_rsvp_experiment(sets, output, study=study, workers=workers)
    say(f"Wrote {made.path}: {counted(made.n_trials, 'trial')}, after {made.n_practice} for practice.")
    if made.n_groups > 1:
        say(f"Number your participants 1, 2, 3... Each {made.n_groups} of them form a Latin square.")
    say(*made.notes, "Copy the whole folder to the lab's computer. Its README.txt says how to go on.")
