"""`surpriselab rsvp recognise`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Output, Workers, say

app = typer.Typer()

RecognitionModel = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", help="A folder with a copy of the network.", show_default="from Hugging Face"
    ),
]


@app.command()
def recognise(
    folder: Annotated[Path, typer.Argument(help="A folder of photos.")],
    output: Output,
    recognition_model: RecognitionModel = None,
    workers: Workers = None,
) -> None:
    """Score how easily each photo's animal is seen, and whether it has one."""
    from ..modeling.recognition.download import DEFAULT_MODEL
    from ..stimuli.rsvp.target_choice import LIKELY_ANIMAL
    from ..workflows.recognition import recognise_pictures

    table = recognise_pictures(folder, output, model=recognition_model or DEFAULT_MODEL, workers=workers)
    ease = table.loc[table["animal_probability"] >= LIKELY_ANIMAL, "recognisability"]
    say(f"Scored {len(table):,} pictures: {output}", f"{len(ease):,} of them seem to hold an animal.")
    if len(ease):
        say(f"Their recognisability runs from {ease.min():+.2f} (hard) to {ease.max():+.2f} (easy).")
    say(*table.attrs["notes"])
