"""`gaze score`, and the options and summary that it shares with `mtv report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.errors import InputError
from .common import Output, Scheduler, Seed, Workers, say

if TYPE_CHECKING:
    from ..analysis.scoring.model_scores import GazeScores

app = typer.Typer()

PxPerDeg = Annotated[
    float | None,
    typer.Option(help="Pixels of the table per degree. If unknown, the aperture is the paper's 49 cells."),
]
Models = Annotated[
    str | None,
    typer.Option(
        metavar="A,B", help="Which built-in models to score; also 'paper' or 'none'.", show_default="all"
    ),
]
Maps = Annotated[
    list[str] | None,
    typer.Option(metavar="[NAME=]DIR", help="Another model's maps, a file for each stimulus. Repeatable."),
]
Weights = Annotated[Path | None, typer.Option(help="A file from `gaze train`, for the model 'learned'.")]
Leaky = Annotated[bool, typer.Option(help="Pass maps of video through the paper's leaky integrator.")]

_FORMATS = {
    "n": ",d",
    "doh": ".1f",
    "doh_se": ".1f",
    "auc": ".3f",
    "shuffled_auc": ".3f",
    "nss": ".2f",
    "kl": ".3f",
}


@app.command()
def score(
    table: Annotated[Path, typer.Argument(help="A table of saccades or of fixations.")],
    stimuli: Annotated[Path, typer.Option(help="The folder with the videos or pictures that it names.")],
    output: Output,
    px_per_deg: PxPerDeg = None,
    models: Models = None,
    maps: Maps = None,
    weights: Weights = None,
    leaky: Leaky = True,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Score saliency, surprise and your own maps against gaze."""
    from ..workflows.gaze_score import score_gaze

    scores = score_gaze(
        table,
        stimuli,
        output,
        px_per_deg=px_per_deg,
        weights=weights,
        leaky=leaky,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        **model_options(models, maps),
    )
    say_scores(scores)
    say(f"Wrote {output}")


def model_options(models: str | None, maps: list[str] | None) -> dict[str, Any]:
    """Turn --models and --maps into a workflow's arguments."""
    folders = {}
    for text in maps or []:
        name, named, folder = text.partition("=")
        if not named or Path(text).is_dir():
            name, folder = Path(text).resolve().name, text
        if name in folders:
            raise InputError(f"{folder}: two folders of maps are called {name!r}. Name them, as NAME=DIR.")
        folders[name] = Path(folder).expanduser()  # a shell does not expand ~ after NAME=
    if models is None:
        return {"maps": folders}
    return {"maps": folders, "models": models.replace(",", " ").split()}


def say_scores(scores: "GazeScores") -> None:
    """Print the table of scores, what was left out, and the notes."""
    from ..analysis.scoring.gaze_data import describe_left_out

    if scores.simulated:
        say("SIMULATED gaze: this shows that the pipeline works, not that a model is right.")
    formatters: dict[Any, Any] = {name: f"{{:{form}}}".format for name, form in _FORMATS.items()}
    say(scores.table[["model", *_FORMATS]].to_string(index=False, formatters=formatters, na_rep="-"))
    say(f"Aperture: {scores.settings['aperture']}.")
    say(f"Left out: {describe_left_out(scores.left_out) or 'nothing'}.")
    say(*(f"Note: {note}" for note in scores.notes))
