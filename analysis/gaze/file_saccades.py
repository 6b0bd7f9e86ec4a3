"""Saccades from a gaze file, placed on the stimuli if a trials table says what was shown when."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, name_of, read_json
from ...core.labels import label_key, listed, own_names
from ...core.progress import track
from ...core.results import sidecar
from ...core.tables import TableSource, source_name, source_path
from ...study.gaze_traces import Trace
from ...study.screen import Rectangle
from ..readers.coordinates import GazeOptions
from ..readers.read import read_gaze, refuse_only_fixations
from ..readers.recording import Recording, Scale, Size
from .detection import SaccadeSettings
from .found import Found
from .saccades import chosen_traces, marked_saccades, trace_saccades, with_tracked_spans
from .trials import TRACKED_COLUMNS, TRIAL_COLUMNS, begun_between, on_stimulus, read_trials, since_cut_ms
from .whose import trials_of_file


class _Shown(NamedTuple):
    """A stimulus's own size and, for a video, when its frames and cuts come."""

    size_px: Size
    frames_ms: np.ndarray | None = None
    cuts_ms: np.ndarray | None = None


SampleSource = TableSource | Recording


def file_saccades(
    source: SampleSource,
    trials_source: TableSource | None,
    stimuli: PathLike | None,
    observer: str | None,
    eye: str,
    options: GazeOptions,
    settings: SaccadeSettings,
) -> Found:
    """Find the saccades in one recording; with trials, keep those that began while a stimulus was shown."""
    if trials_source is None and stimuli is not None:
        raise InputError(
            f"{argument('stimuli')} needs {argument('trials')}, which tells when each was shown."
        )
    notes: list[str] = []
    trials, trials_path = None, None
    if trials_source is not None:
        trials_path = source_path(trials_source)
        trials = _of_observer(read_trials(trials_source, notes), observer, trials_path)
    recording, px_per_deg = _recording(source, options), options.px_per_deg
    path = recording.path
    found = Found(notes=[*notes, *recording.notes], simulated=recording.simulated)
    people = _recordings_by_observer(path, recording, observer)
    describe = None if stimuli is None else _stimulus_lookup(Path(stimuli), found.notes)
    for name, person in people.items():
        scale = _scale(path, person, px_per_deg, found.notes)
        traces = chosen_traces(person.samples, eye)
        if traces:
            saccades = trace_saccades(traces, scale, once=eye != "both", settings=settings)
        else:
            saccades = marked_saccades(person.events, px_per_deg, eye)
            found.notes.append("The file has no samples, so these are the saccades that the tracker marked.")
        if recording.simulated:
            saccades["simulated"] = True
        if trials is None:
            found.tables.append(saccades.assign(observer=name) if name else saccades)
            if traces:
                found.quality.add({"observer": name or name_of(path)}, traces, saccades, scale)
        elif name:
            own = trials[trials["observer"].map(label_key) == label_key(name)]
            _add_trials(found, name, own, traces, saccades, scale, describe)
        else:
            own = trials_of_file(trials, _file_names(path), str(trials_path), found.notes)
            _add_trials(found, name_of(path), own, traces, saccades, scale, describe)
    if trials is not None:
        _check_trials_match_gaze(path, trials_path, trials, recording, found)
    return found


def sample_source_name(source: SampleSource) -> str:
    """Return the name under which a result's record lists the gaze that it was made from."""
    return source_name(source.path if isinstance(source, Recording) else source)


def _recording(source: SampleSource, options: GazeOptions) -> Recording:
    if not isinstance(source, Recording):
        source = read_gaze(source, **asdict(options))
    elif options.origin or options.units:
        raise InputError(
            "A recording is already in screen pixels. Give `origin` and `units` when you read it."
        )
    refuse_only_fixations(source, source.path)
    return source


def _scale(path: Path, recording: Recording, px_per_deg: float | None, notes: list[str]) -> Scale:
    if px_per_deg is not None:
        return px_per_deg, px_per_deg
    if recording.px_per_deg is None:
        raise InputError(
            f"{path}: the file does not tell how many pixels make a degree. Give {argument('px_per_deg')}: "
            "the screen's width in pixels x the viewing distance / the screen's width x 0.01745."
        )
    across, down = recording.px_per_deg
    option = argument("px_per_deg")
    note = f"A degree is {across:g} px across and {down:g} px down, says the file; {option} overrides it."
    if note not in notes:
        notes.append(note)
    return across, down


def _of_observer(table: pd.DataFrame, observer: str | None, source: PathLike) -> pd.DataFrame:
    rows = table if observer is None else table[table["observer"].map(label_key) == label_key(observer)]
    if rows.empty:
        whose = "" if observer is None else f" of observer {observer!r}"
        raise InputError(f"{source}: has no rows{whose}. Check the path and the name.")
    return rows


def _recordings_by_observer(path: Path, recording: Recording, observer: str | None) -> dict[str, Recording]:
    if "observer" not in recording.samples:
        return {observer or "": recording}
    people = {
        name: person
        for name, person in recording.by_observer().items()
        if observer is None or label_key(name) == label_key(observer)
    }
    if not people:
        raise InputError(f"{path}: has no rows of observer {observer!r}. Check the path and the name.")
    return people


def _file_names(path: Path) -> list[str]:
    """Return the file's name and, if `gaze convert` wrote it, that of the original, without their suffixes."""
    names = [name_of(path)]
    with suppress(InputError, KeyError, TypeError):
        names.append(str(read_json(sidecar(path))["settings"]["source"]))
    return [Path(name.removesuffix(".gz")).stem for name in names]


def _add_trials(
    found: Found,
    whose: str,
    trials: pd.DataFrame,
    traces: list[Trace],
    saccades: pd.DataFrame,
    scale: Scale,
    describe: Callable[[str], _Shown] | None,
) -> None:
    """Add to `found` the saccades of each trial, in the time and pixels of its stimulus."""
    saccades, placed = with_tracked_spans(saccades, traces), Counter()
    if trials.duplicated(["observer", "stimulus", "trial"]).any() and "viewing" not in trials:
        trials = trials.assign(viewing=np.arange(len(trials)) + 1)  # so that scoring keeps the showings apart
    headings = trials.columns.drop([*TRIAL_COLUMNS, "trial"])
    tracked_columns = saccades.columns.intersection(list(TRACKED_COLUMNS))
    for trial in track(trials.to_dict("records"), "Placing saccades"):
        names = {name: trial[name] for name in ("observer", "stimulus", "trial")}
        span_ms = trial["start_ms"], trial["end_ms"]
        rectangle = Rectangle(*(trial[name] for name in Rectangle._fields))
        shown = describe(trial["stimulus"]) if describe else _Shown(rectangle[2:])
        during = begun_between(saccades, *span_ms)
        placed.update(during.index)
        onset_ms = during["onset_ms"].to_numpy() - trial["start_ms"]
        columns = on_stimulus(during, onset_ms, rectangle, shown.size_px, scale)
        for name in tracked_columns:
            columns[name] = during[name].to_numpy().clip(*span_ms) - trial["start_ms"]
        if shown.frames_ms is not None and shown.cuts_ms is not None:
            columns["frame"] = np.searchsorted(shown.frames_ms, onset_ms, side="right") - 1
            columns["since_cut_ms"] = since_cut_ms(onset_ms, shown.cuts_ms)
        renamed = own_names(headings, [*columns, "frame", "since_cut_ms"], "trial")
        own = {name: trial[heading] for heading, name in renamed.items()}
        found.tables.append(pd.DataFrame(names | columns | own))
        if traces:
            found.quality.add(names, traces, during, scale, span_ms)
    if n_twice := sum(count > 1 for count in placed.values()):
        found.notes.append(
            f"Trials of {whose} overlap, so {n_twice:,} saccade(s) are listed under more than one."
        )
    if n_outside := len(saccades) - len(placed):
        reason = (
            "they began outside every trial"
            if len(trials)
            else "the trials table has no row of that observer"
        )
        found.notes.append(f"Left out {n_outside:,} saccade(s) of {whose}: {reason}.")


def _stimulus_lookup(folder: Path, notes: list[str]) -> Callable[[str], _Shown]:
    """Return a function that looks a stimulus up in a folder, once for each name."""
    from ...stimuli.cuts import cut_times_ms
    from ...stimuli.file_names import file_finder
    from ...stimuli.pictures.reading import PICTURE_SUFFIXES
    from ...stimuli.stimulus import open_stimulus
    from ...stimuli.video.reading import VIDEO_SUFFIXES

    find = file_finder(folder, PICTURE_SUFFIXES | VIDEO_SUFFIXES)

    @cache
    def describe(name: str) -> _Shown:
        path = find(name)
        if path is None:
            raise InputError(
                f"{folder}: has no picture or video named {name!r}. Check {argument('stimuli')}."
            )
        stimulus = open_stimulus(path)
        notes.extend(stimulus.notes_on_gaze())
        if stimulus.video is None:
            return _Shown(stimulus.size_px)
        return _Shown(stimulus.size_px, stimulus.video.onsets_ms(), cut_times_ms(path))

    return describe


def _check_trials_match_gaze(
    path: Path, trials_path: PathLike | None, trials: pd.DataFrame, recording: Recording, found: Found
) -> None:
    """Refuse a trials table whose observers or clock are not the recording's, and note trials without gaze."""
    time_ms = recording.samples["time_ms"] if len(recording.samples) else recording.events["onset_ms"]
    empty = [
        f"{row['observer']} trial {row['trial']}" for row in found.quality.rows if row["lost_share"] == 1
    ]
    absent = set(trials["observer"]) - {row["observer"] for row in found.quality.rows}
    outside = (trials["end_ms"] <= time_ms.min()) | (trials["start_ms"] > time_ms.max())
    if not found.tables:
        raise InputError(
            f"{trials_path}: none of its observers is in {path}. It has {listed(trials['observer'])}, and that file "
            f"{listed(recording.by_observer())}. Spell their names alike."
        )
    if outside.all():
        raise InputError(
            f"{trials_path}: its trials run from {trials['start_ms'].min():.0f} to "
            f"{trials['end_ms'].max():.0f} ms, but {path.name} from {time_ms.min():.0f} to "
            f"{time_ms.max():.0f}. Give times on the tracker's clock."
        )
    if empty:
        found.notes.append(
            f"{len(empty)} of {len(found.quality.rows)} trials have no valid gaze: {listed(empty)}."
        )
    if absent and found.quality.rows:
        found.notes.append(f"The trials of {listed(sorted(absent))} are not in this recording.")
