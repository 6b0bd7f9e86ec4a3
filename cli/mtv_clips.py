"""`mtv make` and `mtv cuts`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Output, Seed, Workers, parse_size, say

app = typer.Typer()


@app.command()
def make(
    videos: Annotated[Path, typer.Argument(metavar="VIDEO_DIR", help="A folder of source videos.")],
    output: Output,
    seed: Seed = 0,
    size: Annotated[str, typer.Option(metavar="WxH", help="The clips' size in pixels.")] = "640x480",
    rate: Annotated[float, typer.Option(help="The clips' frames a second.")] = 30,
    letterbox: Annotated[
        bool, typer.Option("--letterbox", help="Fit other shapes with black bars, not by cropping.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Make MTV-style clips, and continuous controls, from videos."""
    from ..workflows.mtv_make import make_mtv_clips

    made = make_mtv_clips(
        videos,
        output,
        seed=seed,
        size_px=parse_size(size),
        rate_hz=rate,
        letterbox=letterbox,
        workers=workers,
    )
    shuffled = [clip for clip in made.clips.values() if clip.condition == "mtv"]
    n_cuts = sum(len(clip.cuts_ms) for clip in shuffled)
    total_s = sum(clip.duration_ms for clip in shuffled) / 1000
    say(
        f"{len(shuffled)} MTV-style clips with {n_cuts} jump cuts, and {len(made.clips) - len(shuffled)} "
        f"continuous clips: {total_s:,.0f} s in each condition.",
        *(f"Note: {note}" for note in made.notes),
        f"Wrote {made.folder}",
    )


@app.command()
def cuts(
    source: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video, or a folder of videos.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write them here, as CSV.")] = None,
    workers: Workers = None,
) -> None:
    """Find the hard cuts in footage that already has them."""
    from ..workflows.cuts import list_cuts

    table = list_cuts(source, output, workers=workers)
    say(*(f"Note: {note}" for note in table.attrs["notes"]))
    if output is not None:
        say(f"Cuts found: {len(table):,}.", f"Wrote {output}")
    else:
        say(table.round(1).to_string(index=False) if len(table) else "No cuts found.")
