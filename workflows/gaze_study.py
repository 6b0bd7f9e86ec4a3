"""The saccades of a study that `mtv run` recorded, each on the frame that was on the screen."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.gaze.saccades import chosen_traces, trace_saccades
from ..analysis.gaze.trials import begun_between, on_stimulus, since_cut_ms
from ..study.errors import InputError
from ..study.files import PathLike, checksum
from ..study.folder import is_study
from ..study.mtv_records import ShownClip, read_shown_clips
from ..study.progress import track
from ..study.sessions import SessionName, read_sessions
from .cuts import cut_times_ms
from .gaze_sources import Found


def study_saccades(
    study: Path,
    px_per_deg: float | None,
    stimuli: PathLike | None,
    observer: str | None,
    eye: str,
    include_pilot: bool,
    include_simulated: bool,
) -> Found:
    """Find the saccades of every clip that was watched to its end."""
    if not is_study(study):
        raise InputError(f"{study}: this folder is not a study (it has no study.toml). Give a gaze file.")
    found = Found()
    names = [session.name for session in read_sessions(study, "mtv")]
    wanted = wanted_sessions(names, observer, include_pilot, include_simulated, found.notes)
    cuts_of = _cut_finder(stimuli, found.notes)
    for shown in track(read_shown_clips(study), "Finding saccades"):
        if shown.name in wanted:
            _add_clip(found, shown, px_per_deg or shown.px_per_deg, eye, cuts_of(shown))
    if not found.tables:
        whose = "" if observer is None else f" of {observer!r}"
        raise InputError(
            f"{study}: no finished clip{whose} to analyse. {' '.join(found.notes) or 'Run one.'}"
        )
    return found


def wanted_sessions(
    names: list[SessionName],
    observer: str | None,
    include_pilot: bool,
    include_simulated: bool,
    notes: list[str],
) -> list[SessionName]:
    """Leave out pilots, and simulated sessions where there are people's, unless they are asked for."""
    names = [name for name in names if observer in (None, name.subject)]
    people = [name for name in names if not name.simulated]
    simulated = [name for name in names if name.simulated]
    if not include_pilot and (pilots := sum(name.pilot for name in people)):
        notes.append(f"{pilots} pilot session(s) are left out. Add --include-pilot to analyse them.")
        people = [name for name in people if not name.pilot]
    if people and simulated and not include_simulated:
        notes.append(
            f"{len(simulated)} simulated session(s) are left out. Add --include-simulated to mix them in."
        )
        return people
    return people + simulated


def _cut_finder(stimuli: PathLike | None, notes: list[str]) -> Callable[[ShownClip], np.ndarray | None]:
    """Return a function that gives a clip's cuts, or None, with a note, if its file is gone."""

    @cache
    def cuts_ms(clip: str, path: Path | None, sha256: str) -> np.ndarray | None:
        if path is None or not path.is_file():
            notes.append(f"{clip} was not found, so since_cut_ms is empty. Give its folder with --stimuli.")
            return None
        if checksum(path) != sha256:
            raise InputError(
                f"{path}: this is not the video that was shown. Give that one's folder with --stimuli."
            )
        return cut_times_ms(path)

    return lambda shown: cuts_ms(
        shown.clip, Path(stimuli, shown.clip) if stimuli else shown.path, shown.sha256
    )


def _add_clip(
    found: Found, shown: ShownClip, px_per_deg: float, eye: str, cuts_ms: np.ndarray | None
) -> None:
    viewing, name, scale = shown.viewing, shown.name, (px_per_deg, px_per_deg)
    traces = chosen_traces(viewing.samples, eye)
    span_ms = viewing.start_ms, viewing.end_ms
    saccades = begun_between(trace_saccades(traces, scale, once=eye != "both"), *span_ms)
    tracker_ms = saccades["onset_ms"].to_numpy()
    onset_ms = viewing.video_ms(tracker_ms)
    names = {"observer": name.subject, "stimulus": shown.clip, "session": name.session, "trial": shown.trial}
    marks = {"pilot": name.pilot, "simulated": name.simulated}
    timing = {
        "frame": viewing.frame_at(tracker_ms),
        "since_cut_ms": np.nan if cuts_ms is None else since_cut_ms(onset_ms, cuts_ms),
    }
    placed = on_stimulus(saccades, onset_ms, shown.rectangle, shown.size_px, scale)
    found.tables.append(pd.DataFrame(names | placed | timing | marks))
    found.quality.add(
        names | marks | {"validation_error_deg": shown.validation_error_deg}, traces, saccades, scale, span_ms
    )
    found.simulated |= name.simulated
