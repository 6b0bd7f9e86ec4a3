"""The gaze behind `mtv report`: a study's sessions or a table, with cuts, conditions and groups."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.scoring.gaze_table import gaze_table, read_gaze_table
from ..stimuli.mtv_clips import clip_of
from ..study.errors import InputError
from ..study.files import PathLike
from ..study.mtv_records import read_shown_clips
from ..study.parallel import parallel_map
from ..study.progress import track
from ..study.tables import MISSING, read_table
from .cuts import cut_times_ms
from .gaze_landings import GazeData, load_landings, open_landings
from .gaze_saccades import extract_saccades

_TRIAL = ["observer", "session", "trial", "pilot", "simulated"]


@dataclass(frozen=True)
class MtvGaze:
    """Gaze on stimuli. `trials` has a row for each clip watched in a study, and is None for a table."""

    data: GazeData
    cuts_ms: dict[str, np.ndarray]
    trials: pd.DataFrame | None
    notes: tuple[str, ...]


def load_mtv_gaze(
    source: PathLike,
    stimuli: PathLike | None,
    *,
    px_per_deg: float | None,
    group: str | None,
    include_pilot: bool,
    include_simulated: bool,
    workers: int | None,
) -> MtvGaze:
    """Read a study folder or a table of saccades or fixations, and find the cuts in its videos."""
    source, trials, notes = Path(source), None, ()
    if source.is_dir():
        found = extract_saccades(
            source,
            px_per_deg=px_per_deg,
            stimuli=stimuli,
            include_pilot=include_pilot,
            include_simulated=include_simulated,
        )
        trials, files = _trials(source, found.quality, stimuli)
        saccades = found.saccades.drop(columns="stimulus").merge(trials[[*_TRIAL, "stimulus"]], on=_TRIAL)
        table = gaze_table(saccades.assign(group=saccades["observer"].map(_groups(source, group))), source)
        data, notes = open_landings(table, files, px_per_deg=None, workers=workers), found.notes
    else:
        table = read_gaze_table(source, group_column=group)
        if stimuli is None:
            raise InputError(f"{source}: a table needs its videos. Give their folder with --stimuli.")
        data = load_landings(table, stimuli, px_per_deg=px_per_deg, workers=workers)
    videos = {name: stimulus.path for name, stimulus in data.stimuli.items() if stimulus.is_video}
    cuts = track(parallel_map(cut_times_ms, videos.values(), workers=workers), "Finding cuts", len(videos))
    cuts_ms = dict(zip(videos, cuts, strict=True))
    return MtvGaze(_with_conditions(data, cuts_ms), cuts_ms, trials, notes)


def _trials(study: Path, quality: pd.DataFrame, stimuli: PathLike | None) -> tuple[pd.DataFrame, dict]:
    """Add each trial's timing faults to its tracking, and find the file of each video that was shown."""
    rows = [
        {
            "observer": shown.name.subject,
            "session": shown.name.session,
            "trial": shown.trial,
            "pilot": shown.name.pilot,
            "simulated": shown.name.simulated,
            "late_frames": int((shown.viewing.frames["late_refreshes"] > 0).sum()),
            "skipped_frames": int(shown.viewing.frames["frame"].max()) + 1 - len(shown.viewing.frames),
            "sha256": shown.sha256,
            "path": Path(stimuli, shown.clip) if stimuli else shown.path,
        }
        for shown in read_shown_clips(study)
    ]
    trials = quality.merge(pd.DataFrame(rows), on=_TRIAL)
    for name, path in zip(trials["stimulus"], trials["path"], strict=True):
        if path is None or not path.is_file():
            raise InputError(f"{study}: {name} was shown, but is not found. Give its folder with --stimuli.")
    # Every folder of clips uses the same names, so two folders' clips are told apart by content.
    twins = trials.groupby("stimulus")["sha256"].transform("nunique") > 1
    trials["stimulus"] = trials["stimulus"].mask(twins, trials["sha256"].str[:8] + "/" + trials["stimulus"])
    files = dict(sorted(zip(trials["stimulus"], trials["path"], strict=True)))
    return trials.drop(columns=["sha256", "path"]), files


def _groups(study: Path, column: str | None) -> dict[str, str]:
    """Return each participant's value in a column of participants.tsv: by default `group`, if it is there."""
    path = study / "participants.tsv"
    if column is None and not path.is_file():
        return {}
    table = read_table(path, ["participant_id"])
    if column is None and "group" not in table:
        return {}
    values = table.text(column or "group")
    subjects = table.text("participant_id").str.removeprefix("sub-")
    return dict(zip(subjects, values.mask(values.str.lower().isin(MISSING), ""), strict=True))


def _with_conditions(data: GazeData, cuts_ms: dict[str, np.ndarray]) -> GazeData:
    """Unless the table names conditions, take those of `mtv make`, or sort other videos by their cuts."""
    saccades = data.landings.saccades
    if (saccades["condition"] != "").any():
        return data
    conditions = dict.fromkeys(data.stimuli, "still")
    for name, cuts in cuts_ms.items():
        clip = clip_of(data.stimuli[name].path)
        conditions[name] = clip.condition if clip else "with cuts" if len(cuts) else "without cuts"
    saccades = saccades.assign(condition=saccades["stimulus"].map(conditions))
    return replace(data, landings=replace(data.landings, saccades=saccades))
