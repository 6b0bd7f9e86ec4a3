"""The `surpriselab` command: its groups, and how a failure becomes one line."""

import atexit
import gc
import io
import logging
import os
import sys
from contextlib import nullcontext

import typer

from ..core.arguments import naming_options
from ..core.errors import SurpriselabError
from ..core.progress import showing_progress
from . import (
    demo,
    gaze_files,
    gaze_scores,
    gaze_training,
    maps,
    mtv_clips,
    mtv_results,
    mtv_sessions,
    participants,
    rsvp_export,
    rsvp_pictures,
    rsvp_results,
    rsvp_sessions,
    rsvp_sets,
    studies,
)

# The options that are not spelled like their Python argument, for messages.
OPTIONS = {"sets": "--set", "screen_px": "--screen", "size_px": "--size", "hit_rates": "--hit-rate"}


def _group(description: str, *parts: typer.Typer) -> typer.Typer:
    group = typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for part in parts:
        group.add_typer(part)
    return group


app = _group("Bayesian surprise and saliency for vision labs.", demo.app, studies.app, maps.app)


@app.callback()
def _name_options_in_messages(context: typer.Context) -> None:
    context.with_resource(naming_options(OPTIONS))


app.add_typer(
    _group(
        "Rapid streams of photos: make, run, analyse.",
        rsvp_sets.app,
        rsvp_pictures.app,
        rsvp_sessions.app,
        rsvp_export.app,
        rsvp_results.app,
    ),
    name="rsvp",
)
app.add_typer(
    _group("Video with jump cuts: make, run, analyse.", mtv_clips.app, mtv_sessions.app, mtv_results.app),
    name="mtv",
)
app.add_typer(
    _group("Gaze files, saccades and model scores.", gaze_files.app, gaze_scores.app, gaze_training.app),
    name="gaze",
)
app.add_typer(_group("Correct an ID, or withdraw a participant.", participants.app), name="participant")


def main() -> None:
    """Run the command line."""
    for threads in ("OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ.setdefault(threads, "1")  # extra threads in these libraries would ignore --workers
    # Garbage collection during the imports, and again at exit, would slow every command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Dask logs tracebacks when its scheduler dies, which we report in one line.
    logging.getLogger("distributed.client").disabled = True
    for output in (sys.stdout, sys.stderr):
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(errors="backslashreplace")  # a Windows console cannot show every name
    try:
        with showing_progress() if sys.stderr.isatty() else nullcontext():
            app(prog_name="surpriselab")
    except SurpriselabError as error:
        _fail(str(error))
    except MemoryError:
        _fail(
            "The computer ran out of memory. Close other programs, use fewer --workers, or split the input."
        )
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")


def _fail(message: str) -> None:
    sys.exit("Error: " + " ".join(message.splitlines()))
