"""`surprise` and `saliency`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.notebook import counted
from ..stimuli.rsvp.timing import PAPER_PICTURE_MS
from .common import Output, Scheduler, Workers, say

if TYPE_CHECKING:
    from ..modeling.maps.writing import WrittenMaps

app = typer.Typer()

Source = Annotated[Path, typer.Argument(metavar="INPUT", help="A video, a picture or a folder of pictures.")]
FrameMs = Annotated[float, typer.Option(help="How long each picture of a folder lasts.")]
MaxWidth = Annotated[int, typer.Option(min=16, help="Scale anything wider down to this many pixels.")]
Overlay = Annotated[
    Path | None, typer.Option(help="Also draw a map over the input: an .mp4, or a .png for one picture.")
]
OverlayMap = Annotated[str | None, typer.Option(metavar="NAME", help="Draw this map, not the overall one.")]


@app.command()
def surprise(
    source: Source,
    output: Output,
    preset: Annotated[
        str | None,
        typer.Option(metavar="rsvp|video", help="By default video for a video, rsvp for pictures."),
    ] = None,
    frame_ms: FrameMs = PAPER_PICTURE_MS,
    max_width: MaxWidth = 640,
    overlay: Overlay = None,
    overlay_map: OverlayMap = None,
    statistics: Annotated[
        Path | None, typer.Option(help="Also write each frame's statistics, as CSV.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write Bayesian surprise maps to an .npz file."""
    from ..workflows.maps import write_surprise

    written = write_surprise(
        source,
        output,
        preset=preset,
        frame_ms=frame_ms,
        max_width_px=max_width,
        overlay=overlay,
        overlay_map=overlay_map,
        statistics=statistics,
        workers=workers,
        scheduler=scheduler,
    )
    _say_written(written)


@app.command()
def saliency(
    source: Source,
    output: Output,
    learned: Annotated[bool, typer.Option("--learned", help="Add the learned gaze model's maps.")] = False,
    weights: Annotated[Path | None, typer.Option(help="The same, with a model from `gaze train`.")] = None,
    frame_ms: FrameMs = PAPER_PICTURE_MS,
    max_width: MaxWidth = 640,
    overlay: Overlay = None,
    overlay_map: OverlayMap = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the seven saliency maps to an .npz file."""
    from ..workflows.maps import write_saliency

    written = write_saliency(
        source,
        output,
        learned=learned,
        weights=weights,
        frame_ms=frame_ms,
        max_width_px=max_width,
        overlay=overlay,
        overlay_map=overlay_map,
        workers=workers,
        scheduler=scheduler,
    )
    _say_written(written)


def _say_written(written: "WrittenMaps") -> None:
    stimulus, (rows, columns) = written.stimulus, written.map_shape
    size, model_size = ("{}x{} px".format(*size) for size in (stimulus.size_px, stimulus.model_size_px))
    scaled = "" if size == model_size else f", scaled to {model_size}"
    frames = counted(written.n_frames, "frame")
    say(f"{frames} of {size}{scaled}. Maps of {columns}x{rows} cells: {', '.join(written.names)}.")
    if stimulus.repeats:
        say(f"{len(stimulus.repeats):,} frames are repeats, and have the maps of the frame before.")
    say(*stimulus.listing.notes(), *(f"Wrote {path}" for path in written.paths))
