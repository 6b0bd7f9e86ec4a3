"""Saccades from each kind of source: a gaze file, a file with a trials table, or a study."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..analysis.gaze.quality import Quality
from ..analysis.gaze.saccades import chosen_traces, marked_saccades, trace_saccades
from ..analysis.gaze.traces import Trace
from ..analysis.gaze.trials import begun_between, on_stimulus, read_trials, since_cut_ms
from ..analysis.readers.formats import read_gaze
from ..analysis.readers.recording import Recording, Size
from ..study.errors import InputError
from ..study.files import PathLike
from ..study.progress import track
from ..study.screen import Rectangle

PxPerDeg = tuple[float, float]


@dataclass
class Found:
    """Saccades as they are gathered, a table for each trial or recording."""

    tables: list[pd.DataFrame] = field(default_factory=list)
    quality: Quality = field(default_factory=Quality)
    notes: list[str] = field(default_factory=list)
    simulated: bool = False


class _Shown(NamedTuple):
    """A stimulus's own size and, for a video, when its frames and cuts come."""

    size_px: Size
    frames_ms: np.ndarray | None = None
    cuts_ms: np.ndarray | None = None


def file_saccades(
    path: Path,
    trials_path: PathLike | None,
    px_per_deg: float | None,
    stimuli: PathLike | None,
    observer: str | None,
    eye: str,
    screen_px: Size | None,
    origin: str | None = None,
    units: str | None = None,
) -> Found:
    """Find the saccades in one file; with trials, keep those that began while a stimulus was shown."""
    if trials_path is None and stimuli is not None:
        raise InputError("--stimuli needs --trials, which tells when each was shown.")
    trials = None if trials_path is None else _of_observer(read_trials(trials_path), observer, trials_path)
    recording = read_gaze(
        path, screen_px, origin=origin, units=units, px_per_deg=px_per_deg, allow_only_fixations=False
    )
    found = Found(notes=list(recording.notes), simulated=recording.simulated)
    people = _people(path, recording, observer)
    describe = None if stimuli is None else _describer(Path(stimuli))
    for name, person in people.items():
        scale = _scale(path, person, px_per_deg, found.notes)
        traces = chosen_traces(person.samples, eye)
        if traces:
            saccades = trace_saccades(traces, scale, once=eye != "both")
        else:
            saccades = marked_saccades(person.events, px_per_deg, eye)
            found.notes.append("The file has no samples, so these are the saccades that the tracker marked.")
        if recording.simulated:
            saccades["simulated"] = True
        if trials is None:
            found.tables.append(saccades.assign(observer=name) if name else saccades)
            if traces:
                found.quality.add({"observer": name or path.name}, traces, saccades, scale)
        elif len(people) > 1:
            _add_trials(found, trials[trials["observer"] == name], traces, saccades, scale, describe)
        else:
            _add_trials(
                found, _of_one(trials, name or path.stem, trials_path), traces, saccades, scale, describe
            )
    if trials is not None:
        _check_trials_met_gaze(path, trials_path, trials, recording, found)
    return found


def _scale(path: Path, recording: Recording, px_per_deg: float | None, notes: list[str]) -> PxPerDeg:
    if px_per_deg is not None:
        return px_per_deg, px_per_deg
    if recording.px_per_deg is None:
        raise InputError(
            f"{path}: the file does not tell how many pixels make a degree. Give --px-per-deg: the screen's "
            "width in pixels x the viewing distance / the screen's width x 0.01745."
        )
    across, down = recording.px_per_deg
    note = f"A degree is {across:g} px across and {down:g} px down, says the file; --px-per-deg overrides it."
    if note not in notes:
        notes.append(note)
    return across, down


def _of_observer(table: pd.DataFrame, observer: str | None, source: PathLike) -> pd.DataFrame:
    rows = table if observer is None else table[table["observer"] == observer]
    if rows.empty:
        whose = "" if observer is None else f" of observer {observer!r}"
        raise InputError(f"{source}: has no rows{whose}. Check the path and the name.")
    return rows


def _people(path: Path, recording: Recording, observer: str | None) -> dict[str, Recording]:
    if "observer" not in recording.samples:
        return {observer or "": recording}
    people = recording.by_observer()
    if observer is not None and observer not in people:
        raise InputError(f"{path}: has no rows of observer {observer!r}. Check the path and the name.")
    return people if observer is None else {observer: people[observer]}


def _of_one(trials: pd.DataFrame, name: str, trials_path: PathLike | None) -> pd.DataFrame:
    """Return the trials of the one person in a recording, out of a table that may list everybody's."""
    if (trials["observer"] == name).any():
        return trials[trials["observer"] == name]
    spans = trials.groupby("observer").agg({"start_ms": "min", "end_ms": "max"}).sort_values("start_ms")
    if (spans["start_ms"].to_numpy()[1:] < spans["end_ms"].to_numpy()[:-1]).any():
        raise InputError(
            f"{trials_path}: lists {len(spans)} observers whose times overlap, and the gaze file holds one. "
            f"Say whose it is, as in --observer {spans.index[0]}."
        )
    return trials


def _add_trials(
    found: Found,
    trials: pd.DataFrame,
    traces: list[Trace],
    saccades: pd.DataFrame,
    scale: PxPerDeg,
    describe: Callable[[str], _Shown] | None,
) -> None:
    for number, trial in enumerate(track(trials.to_dict("records"), "Placing saccades"), start=1):
        names = {"observer": trial["observer"], "stimulus": trial["stimulus"], "trial": number}
        span_ms = trial["start_ms"], trial["end_ms"]
        rectangle = Rectangle(*(trial[name] for name in Rectangle._fields))
        shown = describe(trial["stimulus"]) if describe else _Shown(rectangle[2:])
        during = begun_between(saccades, *span_ms)
        onset_ms = during["onset_ms"].to_numpy() - trial["start_ms"]
        columns = on_stimulus(during, onset_ms, rectangle, shown.size_px, scale)
        if shown.frames_ms is not None and shown.cuts_ms is not None:
            columns["frame"] = np.searchsorted(shown.frames_ms, onset_ms, side="right") - 1
            columns["since_cut_ms"] = since_cut_ms(onset_ms, shown.cuts_ms)
        found.tables.append(pd.DataFrame(names | columns))
        if traces:
            found.quality.add(names, traces, during, scale, span_ms)


def _describer(folder: Path) -> Callable[[str], _Shown]:
    """Return a function that looks a stimulus up in a folder, once for each name."""
    from ..stimuli.pictures import PICTURE_SUFFIXES
    from ..stimuli.stimulus import open_stimulus
    from ..stimuli.video import VIDEO_SUFFIXES
    from .cuts import cut_times_ms
    from .gaze_landings import file_finder

    find = file_finder(folder, PICTURE_SUFFIXES | VIDEO_SUFFIXES)

    @cache
    def describe(name: str) -> _Shown:
        path = find(name)
        if path is None:
            raise InputError(f"{folder}: has no picture or video named {name!r}. Check --stimuli.")
        stimulus = open_stimulus(path)
        if stimulus.video is None:
            return _Shown(stimulus.size_px)
        return _Shown(stimulus.size_px, stimulus.video.onsets_ms(), cut_times_ms(path))

    return describe


def _check_trials_met_gaze(
    path: Path, trials_path: PathLike | None, trials: pd.DataFrame, recording: Recording, found: Found
) -> None:
    time_ms = recording.samples["time_ms"] if len(recording.samples) else recording.events["onset_ms"]
    empty = sum(row["lost_share"] == 1 for row in found.quality.rows)
    outside = (trials["end_ms"] <= time_ms.min()) | (trials["start_ms"] > time_ms.max())
    if not found.tables:
        raise InputError(f"{trials_path}: none of its observers is in {path}. Spell their names alike.")
    if outside.all():
        raise InputError(
            f"{trials_path}: its trials run from {trials['start_ms'].min():.0f} to "
            f"{trials['end_ms'].max():.0f} ms, but {path.name} from {time_ms.min():.0f} to "
            f"{time_ms.max():.0f}. Give times on the tracker's clock."
        )
    if empty:
        found.notes.append(f"{empty} of {len(found.quality.rows)} trials have no valid gaze.")
