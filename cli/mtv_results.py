"""`mtv report`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Output, Scheduler, Seed, Workers, say
from .gaze_scores import Leaky, Maps, Models, PxPerDeg, Weights, model_options, say_scores

app = typer.Typer()


@app.command()
def report(
    data: Annotated[Path, typer.Argument(help="A study folder, or a table of saccades or fixations.")],
    output: Output,
    stimuli: Annotated[
        Path | None, typer.Option(help="The folder of the videos. A study knows where its own are.")
    ] = None,
    px_per_deg: PxPerDeg = None,
    group: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Compare the groups in this column of the table or of participants.tsv.",
            show_default="group",
        ),
    ] = None,
    models: Models = None,
    maps: Maps = None,
    weights: Weights = None,
    leaky: Leaky = True,
    view: Annotated[
        list[str] | None, typer.Option(metavar="STIMULUS", help="Put this in the viewer. Repeatable.")
    ] = None,
    include_pilot: Annotated[bool, typer.Option("--include-pilot", help="Use pilot sessions too.")] = False,
    include_simulated: Annotated[
        bool, typer.Option("--include-simulated", help="Mix simulated sessions with people's.")
    ] = False,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a page on how well saliency predicts gaze, after cuts above all."""
    from ..workflows.mtv_report import report_mtv

    result = report_mtv(
        data,
        output,
        stimuli=stimuli,
        px_per_deg=px_per_deg,
        group=group,
        weights=weights,
        leaky=leaky,
        view=view or (),
        include_pilot=include_pilot,
        include_simulated=include_simulated,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        **model_options(models, maps),
    )
    say_scores(result.scores)
    say(f"Wrote {result.path}, with its numbers in {result.path.with_suffix('.json')}")
