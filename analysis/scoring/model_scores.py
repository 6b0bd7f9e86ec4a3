"""Scoring every chosen model on every saccade."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...core.files import name_of
from ...core.notebook import Brief, counted, marked, with_notes
from ...core.progress import track
from ...core.workers import is_on_cluster, parallel_map, worker_count
from ...modeling.learned.cues import TERMS
from .cues import seen_in_training
from .gaze_data import GazeData
from .intervals import N_BOOTSTRAPS
from .metrics import APERTURE_DEG, SaccadeScores, score_maps
from .models import GazeModels, sample_others
from .references import OTHERS, aperture_cells, others_gaze, shuffled_negatives
from .summary import Scoreboard

_SHORT_FRAMES = 1000  # only short videos run in parallel, since Ctrl-C waits for those under way
_FEW_OBSERVERS = 8
_SUSPECT_SHARE = 0.2
_ADVICE_BY_REASON = {
    "off_picture": "Check that positions are pixels of the stimulus files, not of the screen.",
    "outside_video": "Check that times count from the start of each video.",
    "overlap": "If an observer saw a stimulus twice, tell the viewings apart in a column 'trial'.",
}


@dataclass(frozen=True, repr=False)
class GazeScores(Brief):
    """What `score_gaze` found.

    Attributes
    ----------
    table
        A row for each model, with its metrics.
    left_out
        How many rows of the gaze table were left out, by reason.
    notes
        What a reader of the table should know.
    scoreboard
        The scores saccade by saccade, from which other tables can be made.
    """

    table: pd.DataFrame
    left_out: dict[str, int]
    notes: list[str]
    scoreboard: Scoreboard
    simulated: bool
    settings: dict[str, Any]

    def _summary(self) -> str:
        scored = f"{counted(len(self.table), 'model')} on {counted(len(self.scoreboard.saccades), 'saccade')}"
        if n_left_out := sum(self.left_out.values()):
            scored += f", with {counted(n_left_out, 'row')} left out"
        doh = ", ".join(f"{row['model']} {row['doh']:.1f}" for row in self.table.to_dict("records"))
        return marked(f"{with_notes(scored, len(self.notes))}\nDOH: {doh}", simulated=self.simulated)

    def _main_table(self) -> pd.DataFrame:
        return self.table[["model", "n", "doh", "doh_se", "auc", "shuffled_auc", "nss", "kl"]].round(3)


def score_models(models: GazeModels, *, seed: int) -> GazeScores:
    """Score every chosen model on every saccade, a stimulus at a time."""
    data = models.data
    saccades = data.landings.scored
    negatives = shuffled_negatives(saccades, data.extents)
    fixations = dict(iter(data.landings.fixations.groupby("stimulus")))

    def score(item: tuple[Any, pd.DataFrame]) -> dict[str, SaccadeScores]:
        name, own = item
        return _score_stimulus(models, name, own, fixations[name], negatives[name])

    share_out = parallel_map if _is_parallel_by_stimulus(models) else map
    each = share_out(score, saccades.groupby("stimulus"))
    parts = list(track(each, "Scoring stimuli", len(negatives)))
    joined = {name: SaccadeScores.join([part.pop(name) for part in parts]) for name in models.names}
    scoreboard = Scoreboard(saccades, joined, seed)
    table = scoreboard.table()
    if data.simulated:
        table["simulated"] = True
    notes = [*data.notes, *_notes(data, table), *_learned_notes(models)]
    return GazeScores(
        table, data.landings.left_out, notes, scoreboard, data.simulated, _settings(models, scoreboard, seed)
    )


def _is_parallel_by_stimulus(models: GazeModels) -> bool:
    """Tell whether to score several stimuli at once, which suits stills and many short videos.

    Otherwise the stimuli are scored in turn, and the frames of each video are shared among the cores.
    """
    longest = max(stimulus.n_frames for stimulus in models.data.stimuli.values())
    many = len(models.data.stimuli) >= 2 * worker_count()
    return not is_on_cluster() and (longest == 1 or (many and longest <= _SHORT_FRAMES))


def _score_stimulus(
    models: GazeModels,
    stimulus: str,
    saccades: pd.DataFrame,
    fixations: pd.DataFrame,
    negatives: np.ndarray,
) -> dict[str, SaccadeScores]:
    extent = models.data.extents[stimulus]
    rows, columns = extent.cells(saccades["x_share"].to_numpy(), saccades["y_share"].to_numpy())
    radii = aperture_cells(saccades, extent)
    others = others_gaze(fixations, saccades, extent)
    parts = defaultdict(list)
    for name, run, maps in chain(
        models.sample(stimulus, saccades["onset_ms"].to_numpy()),
        sample_others(others, saccades["observer"].to_numpy(), saccades["landing_ms"].to_numpy()),
    ):
        parts[name].append(
            score_maps(maps, rows[run], columns[run], radius_cells=radii[run], negatives=negatives)
        )
    return {name: SaccadeScores.join(scores) for name, scores in parts.items()}


def _settings(models: GazeModels, scoreboard: Scoreboard, seed: int) -> dict[str, Any]:
    px_per_deg = scoreboard.saccades["px_per_deg"]
    return {
        "gaze": name_of(models.data.source),
        "models": list(models.names),
        "learned_weights": models.learned and dict(zip(TERMS, models.learned.weights, strict=True)),
        "leaky": models.leaky,
        "aperture": f"{APERTURE_DEG} degrees" if px_per_deg.notna().any() else "the paper's mask of 49 cells",
        "median_px_per_deg": float(px_per_deg.median()) if px_per_deg.notna().any() else None,
        "ideal_doh": scoreboard.ideal_doh,
        "bootstraps": N_BOOTSTRAPS,
        "seed": seed,
    }


def _notes(data: GazeData, table: pd.DataFrame) -> list[str]:
    saccades, rows = data.landings.scored, table.set_index("model")
    shares = {reason: count / len(data.landings.saccades) for reason, count in data.landings.left_out.items()}
    notes = [
        f"{shares[reason]:.0%} of the rows are left out as '{reason}'. {advice}"
        for reason, advice in _ADVICE_BY_REASON.items()
        if shares[reason] > _SUSPECT_SHARE
    ]
    n_observers, n_stimuli = saccades["observer"].nunique(), saccades["stimulus"].nunique()
    flat = rows.index[(rows["n_flat"] == len(saccades)) & (rows["n"] > 0)]
    if len(flat):
        notes.append(f"These maps are the same everywhere, so they score chance: {', '.join(flat)}.")
    if rows["n"][OTHERS] == 0:
        notes.append("There is no ceiling: no two observers looked at the same thing.")
    elif (each := saccades.groupby("stimulus")["observer"].nunique().median()) < _FEW_OBSERVERS:
        notes.append(
            f"With about {each:.0f} observers a stimulus, the ceiling is too low, and a model can pass it."
        )
    if n_stimuli == 1:
        notes.append("Shuffled AUC needs a second stimulus, and the errors hold for this stimulus only.")
    if n_observers == 1:
        notes.append("With one observer, the errors hold for that observer only.")
    if rows["doh"].isna().all():
        notes.append("There is no DOH: the aperture covers the whole map. Check the pixels per degree.")
    if 0 < (unknown := saccades["px_per_deg"].isna().sum()) < len(saccades):
        notes.append(
            f"{unknown:,} saccades lack px_per_deg, so their aperture is the paper's mask of 49 cells."
        )
    return notes


def _learned_notes(models: GazeModels) -> Iterator[str]:
    if models.learned is None:
        return
    if models.learned.simulated:
        yield "The weights of 'learned' were fitted to SIMULATED gaze."
    if seen := seen_in_training(models.data, models.learned):
        yield (
            f"'learned' was fitted to footage in {len(seen)} of these {len(models.data.stimuli)} stimuli, such as "
            f"{seen[0]}, so its scores are not held out. 'gaze train' gives cross-validated ones."
        )
