"""`mtv run`, `mtv simulate` and `mtv fetch`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import SurpriselabError
from ..experiments.trackers.registry import TRACKERS
from .common import Seed, Workers, say
from .studies import (
    Observers,
    Pilot,
    SessionLabel,
    StudyOption,
    Subject,
    session_state,
    subject_range,
    terminal_confirmation,
)

if TYPE_CHECKING:
    from ..experiments.mtv.session import MtvSummary

app = typer.Typer()

Clips = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder from `mtv make`, or any folder of videos.")
]
Condition = Annotated[
    str, typer.Option(metavar="mtv|continuous|all", help="Which of `mtv make`'s clips to show.")
]


@app.command()
def run(
    clips: Clips,
    subject: Subject,
    tracker: Annotated[
        str,
        typer.Option(
            metavar="|".join(TRACKERS), help="Where the gaze comes from; or your own, as module:Class."
        ),
    ],
    session: SessionLabel = "1",
    condition: Condition = "mtv",
    study: StudyOption = None,
    pilot: Pilot = False,
) -> None:
    """Run a participant, or resume their session. Escape saves and stops."""
    from ..workflows.mtv_run import run_mtv_session

    summary = run_mtv_session(
        clips,
        subject,
        tracker,
        session=session,
        study=study,
        condition=condition,
        pilot=pilot,
        confirm_resume=terminal_confirmation(),
    )
    if summary is None:
        say("Stopped before the first clip. Nothing was recorded.")
        return
    say(*_summary_lines(summary))
    if summary.problem:
        raise SurpriselabError(summary.problem)


def _summary_lines(summary: "MtvSummary") -> list[str]:
    lines = [session_state(summary.name, summary.n_remaining, "clip")]
    lines.append(f"{'gaze lost':>9}  {'validation':>10}  {'late':>5}  {'skipped':>7}  clip")
    for clip in summary.clips.to_dict("records"):
        error_deg = clip["validation_error_deg"]
        validation = "none" if math.isnan(error_deg) else f"{error_deg:.2f} deg"
        frames = f"{clip['late_frames']:5.0f}  {clip['skipped_frames']:7.0f}"
        quality = f"{clip['gaze_lost']:9.1%}  {validation:>10}  {frames}"
        if math.isnan(clip["gaze_lost"]):
            quality = "no gaze"
        remarks = {
            f"part {clip['part']}": clip["part"] > 1,
            "cut short": clip["interrupted"],
            "another window had the keyboard": clip["focus_lost"],
            f"sound {clip['sound_offset_ms']:+.1f} ms at the start": not math.isnan(clip["sound_offset_ms"]),
        }
        marks = "".join(f" ({remark})" for remark, applies in remarks.items() if applies)
        lines.append(f"{quality:37}  {clip['clip']}{marks}")
    return [*lines, *(f"Note: {note}" for note in summary.notes), f"Saved in {summary.folder}"]


@app.command()
def simulate(
    clips: Clips,
    observers: Observers,
    session: SessionLabel = "1",
    condition: Condition = "mtv",
    study: StudyOption = None,
    saliency_share: Annotated[
        float, typer.Option(help="The share of saccades that go to salient places; 0 for none.")
    ] = 0.5,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Record a simulated eye, with no window. Its data is marked as simulated."""
    from ..workflows.mtv_simulate import simulate_mtv_sessions

    shown = simulate_mtv_sessions(
        clips,
        observers,
        study=study,
        session=session,
        condition=condition,
        saliency_share=saliency_share,
        seed=seed,
        workers=workers,
    )
    say(*(f"Note: {note}" for note in shown.attrs["notes"]))
    say(f"SIMULATED: {len(shown)} clips, by {subject_range(shown['subject'])}.")


@app.command()
def fetch(
    subject: Annotated[str | None, typer.Option(help="Only this participant's files.")] = None,
    study: StudyOption = None,
) -> None:
    """Copy from the EyeLink's PC the EDF files that a crash or a lost link left there."""
    from ..workflows.mtv_run import fetch_edf_files

    fetched = fetch_edf_files(study, subject=subject)
    if fetched:
        say(*(f"Fetched {path}" for path in fetched))
    else:
        say("No EDF file is missing.")
