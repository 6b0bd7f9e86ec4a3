"""The gaze behind `mtv report`: a study's sessions or a table, with cuts, conditions and groups."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike
from ...core.labels import listed
from ...core.progress import track
from ...core.workers import parallel_map
from ...stimuli.cuts import cut_times_ms
from ...stimuli.mtv.clips import clip_of
from ...study.inclusion import Account, Inclusion, listed_subjects
from ...study.participants import PARTICIPANTS_FILE, read_groups
from ...study.study_frames import is_study_source, study_folder
from ..gaze.found import Saccades, summarised
from ..gaze.study_saccades import study_saccades
from ..readers.coordinates import check_px_per_deg
from .gaze_data import GazeData, load_landings, open_landings
from .gaze_table import GazeSource, gaze_table, read_gaze_table


@dataclass(frozen=True)
class MtvGaze:
    """Gaze on stimuli, with the cuts of each video.

    A study also gives `trials`, with a row for each clip analysed, and an `account` of the clips left out.
    """

    data: GazeData
    cuts_ms: dict[str, np.ndarray]
    trials: pd.DataFrame | None
    account: Account | None
    notes: tuple[str, ...]


def load_mtv_gaze(
    source: GazeSource,
    stimuli: PathLike | None,
    *,
    inclusion: Inclusion,
    px_per_deg: float | None = None,
    group: str | None = None,
) -> MtvGaze:
    """Read a study or a table of saccades or fixations, and find the cuts in its videos."""
    trials, account, notes = None, None, []
    if not isinstance(source, Saccades) and is_study_source(source):
        check_px_per_deg(px_per_deg)
        study = study_folder(source)
        found = study_saccades(source, inclusion, px_per_deg=px_per_deg, stimuli=stimuli, needs_videos=True)
        result = summarised(found)
        trials, account, notes = result.quality, found.account, list(result.notes)
        groups = _groups(study, group, trials["observer"], notes)
        saccades = result.saccades.drop(columns="since_cut_ms").assign(
            group=result.saccades["observer"].map(groups)
        )
        files = {name: found.videos[name] for name in sorted(set(trials["stimulus"]))}
        data = open_landings(gaze_table(saccades, study), files, px_per_deg=None)
    else:
        table = read_gaze_table(source, group_column=group)
        if stimuli is None:
            raise InputError(
                f"{table.path}: a table needs its videos. Give their folder with {argument('stimuli')}."
            )
        has_group = (table.events["group"] != "").groupby(table.events["observer"]).any()
        if has_group.any() and not has_group.all():
            notes.append(
                f"The table gives no group for {listed(has_group.index[~has_group])}, so no group includes them."
            )
        data = load_landings(table, stimuli, px_per_deg=px_per_deg)
    videos = {name: stimulus.path for name, stimulus in data.stimuli.items() if stimulus.is_video}
    cuts = track(parallel_map(cut_times_ms, videos.values()), "Finding cuts", len(videos))
    cuts_ms = dict(zip(videos, cuts, strict=True))
    return MtvGaze(_with_conditions(data, cuts_ms), cuts_ms, trials, account, tuple(notes))


def _groups(study: Path, column: str | None, observers: pd.Series, notes: list[str]) -> dict[str, str]:
    groups = read_groups(study, column, notes)
    if groups and (without := sorted(set(observers) - groups.keys())):
        notes.append(
            f"{PARTICIPANTS_FILE} gives no group for {listed_subjects(without)}, so no group includes them."
        )
    return groups


def _with_conditions(data: GazeData, cuts_ms: dict[str, np.ndarray]) -> GazeData:
    """Unless the table names conditions, take those of `mtv make`, or sort other videos by their cuts."""
    saccades = data.landings.saccades
    if (saccades["condition"] != "").any():
        return data
    conditions = dict.fromkeys(data.stimuli, "still")
    for name, cuts in cuts_ms.items():
        clip = clip_of(data.stimuli[name].path)
        if clip:
            conditions[name] = clip.condition
        else:
            conditions[name] = "with cuts" if len(cuts) else "without cuts"
    saccades = saccades.assign(condition=saccades["stimulus"].map(conditions))
    return replace(data, landings=replace(data.landings, saccades=saccades))
