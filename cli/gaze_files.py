"""`gaze convert` and `gaze saccades`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .common import Output, parse_size, say

app = typer.Typer()

ScreenSize = Annotated[
    str | None,
    typer.Option(metavar="WxH", help="The screen in pixels, if the file does not tell it."),
]
Origin = Annotated[
    Literal["top-left", "bottom-left", "centre", "center", "centre-down"] | None,
    typer.Option(
        help="Where the file's (0, 0) is. From the centre, y points up as in PsychoPy, or else down.",
        show_default="from the file",
    ),
]
Units = Annotated[
    Literal["pix", "height", "norm", "deg", "fraction"] | None,
    typer.Option(
        help="The units of the file's positions: PsychoPy's, or a fraction of the screen from 0 to 1.",
        show_default="from the file",
    ),
]
PxPerDeg = Annotated[
    float | None, typer.Option(help="Screen pixels in a degree.", show_default="from the file")
]


@app.command()
def convert(
    file: Annotated[
        Path,
        typer.Argument(
            help="EyeLink, Tobii, Gazepoint, Pupil Labs, PyGaze, PsychoPy, BIDS, iLab or a table."
        ),
    ],
    output: Output,
    screen: ScreenSize = None,
    origin: Origin = None,
    units: Units = None,
    px_per_deg: PxPerDeg = None,
) -> None:
    """Turn a tracker's file into a table of samples."""
    from ..workflows.gaze_convert import convert_gaze

    screen_px = parse_size(screen) if screen else None
    result = convert_gaze(
        file, output, screen_px=screen_px, origin=origin, units=units, px_per_deg=px_per_deg
    )
    recording = result.recording
    say(f"{recording.format}: {len(recording.messages):,} messages, {len(recording.events):,} events.")
    if (count := len(recording.by_observer())) > 1:
        say(f"{count:,} people or recordings, kept apart by the column observer.")
    for eye in result.eyes.to_dict("records"):
        rate = f" at {eye['rate_hz']:.0f} Hz" if eye["rate_hz"] > 0 else ""
        say(f"Eye {eye['eye']}: {eye['samples']:,} samples{rate}, {eye['lost_share']:.1%} lost.")
    if result.eyes.empty:
        say("The file has no samples, only events. For samples, convert the EDF or the all_gaze export.")
    if recording.simulated:
        say("The data is SIMULATED.")
    say(*recording.notes, f"Wrote {', '.join(map(str, result.files))}.")


@app.command()
def saccades(
    file: Annotated[Path, typer.Argument(help="A file that `gaze convert` reads, or a study's folder.")],
    output: Output,
    trials: Annotated[Path | None, typer.Option(help="A table of what was shown when, and where.")] = None,
    px_per_deg: PxPerDeg = None,
    stimuli: Annotated[
        Path | None, typer.Option(help="The folder of what was shown, for its own pixels, frames and cuts.")
    ] = None,
    observer: Annotated[str | None, typer.Option(help="Use only this observer's trials.")] = None,
    eye: Annotated[
        Literal["best", "left", "right", "both"], typer.Option(help="best gives each saccade once.")
    ] = "best",
    screen: ScreenSize = None,
    origin: Origin = None,
    units: Units = None,
    figure: Annotated[
        Path | None, typer.Option(help="Draw traces, the main sequence and data loss (.png, .svg or .pdf).")
    ] = None,
    include_pilot: Annotated[bool, typer.Option("--include-pilot", help="Use a study's pilots too.")] = False,
    include_simulated: Annotated[
        bool, typer.Option("--include-simulated", help="Mix a study's simulated sessions with people's.")
    ] = False,
) -> None:
    """Find saccades, and place them on the stimuli."""
    from ..workflows.gaze_saccades import extract_saccades

    result = extract_saccades(
        file,
        output,
        trials=trials,
        px_per_deg=px_per_deg,
        stimuli=stimuli,
        observer=observer,
        eye=eye,
        screen_px=parse_size(screen) if screen else None,
        origin=origin,
        units=units,
        figure=figure,
        include_pilot=include_pilot,
        include_simulated=include_simulated,
    )
    say(f"{len(result.saccades):,} {'SIMULATED ' if result.simulated else ''}saccades.")
    if len(result.quality):
        rate_hz, noise_deg = result.quality[["rate_hz", "noise_deg"]].median()
        lost = result.quality["lost_share"]
        worst = f" on average, {lost.max():.1%} at worst" if len(lost) > 1 else ""
        say(f"{rate_hz:.0f} Hz, noise {noise_deg:.3f} deg, {lost.mean():.1%} lost{worst}.")
    written = f"{output} and {figure}" if figure else output
    say(*result.notes, f"Wrote {written}.")
