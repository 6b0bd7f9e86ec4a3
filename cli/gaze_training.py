"""`gaze train`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Output, Scheduler, Seed, Workers, say

app = typer.Typer()


@app.command()
def train(
    data: Annotated[Path, typer.Argument(help="A study folder, or a table of saccades or of fixations.")],
    output: Output,
    stimuli: Annotated[Path | None, typer.Option(help="The folder with the videos or pictures.")] = None,
    credit: Annotated[str, typer.Option(help="Whose data this is, to store with the weights.")] = "",
    include_pilot: Annotated[bool, typer.Option("--include-pilot", help="Use pilot sessions too.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit the learned gaze model, and test it on footage left out."""
    from ..workflows.gaze_train import train_gaze_model

    trained = train_gaze_model(
        data,
        output,
        stimuli=stimuli,
        include_pilot=include_pilot,
        credit=credit,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
    if trained.model.simulated:
        say("SIMULATED gaze: these weights describe the simulator, not people.")
    say(f"Fitted to {trained.n_saccades:,} saccades. Distinct pieces of footage: {len(trained.footage)}.")
    say(*(f"The same footage: {', '.join(names)}" for names in trained.footage if len(names) > 1))
    if trained.scores.empty:
        say("Not cross-validated: that needs different footage to leave out.")
    else:
        say("", "On footage left out of the fit:", trained.scores.round(3).to_string(index=False))
        say("", "What is lost without each cue:", trained.cues.round(3).to_string(index=False), "")
    say(*(f"Note: {note}" for note in trained.notes), f"Wrote {output}")
