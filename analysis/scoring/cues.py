"""The learned model's cues at the start of each saccade, and what each adds to its score."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.cache import Arrays, cached
from ...core.progress import track
from ...modeling.learned.cues import CUES, TERMS, Memory
from ...modeling.learned.model import GazeModel, probability_maps, without
from ...modeling.maps.stimulus_maps import cached_maps, learned_inputs, viewing_settings
from ...stimuli.stimulus import Stimulus
from .gaze_data import GazeData
from .intervals import Bootstrap
from .metrics import score_maps
from .references import shuffled_negatives

MEASURES = ("nss", "auc", "shuffled_auc", "bits")

_SACCADES_AT_ONCE = 128


class Batch(NamedTuple):
    """Some saccades on one stimulus, with the frames on which they began."""

    stimulus: str
    saccades: np.ndarray  # row positions in `landings.scored`
    rows: np.ndarray
    columns: np.ndarray
    terms: np.ndarray  # [saccade, term, y, x]
    fingerprints: np.ndarray


def saccade_batches(data: GazeData, label: str) -> Iterator[Batch]:
    """Yield every scored saccade's terms, from the frames that appeared strictly before it began."""
    scored = data.landings.scored.reset_index(drop=True)
    for name, own in track(scored.groupby("stimulus"), label):
        stimulus = data.stimuli[str(name)]
        rows, columns = data.extents[str(name)].cells(own["x_share"].to_numpy(), own["y_share"].to_numpy())
        onsets_ms = np.ones(len(own)) if stimulus.is_still else own["onset_ms"].to_numpy()
        memory = Memory(still=stimulus.is_still)
        for block, following in pairwise(chain(learned_inputs(stimulus), [None])):
            assert block is not None
            recall = memory.recall(*block)
            span_ms = block.time_ms[0], following.time_ms[0] if following else np.inf
            first, stop = np.searchsorted(onsets_ms, span_ms, side="right")
            for start in range(first, stop, _SACCADES_AT_ONCE):
                run = slice(start, min(stop, start + _SACCADES_AT_ONCE))
                frames = np.searchsorted(block.time_ms, onsets_ms[run]) - 1
                distinct, which = np.unique(frames, return_inverse=True)
                terms, fingerprints = recall.terms(distinct)[which], block.maps["fingerprint"][frames]
                yield Batch(
                    str(name), own.index[run].to_numpy(), rows[run], columns[run], terms, fingerprints
                )


def score_weights(data: GazeData, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Return `MEASURES`, [saccade, measure], for the whole model (`learned`) and with each cue left out in turn.

    `weights` is [term], or [saccade, term]. `bits` is the log likelihood above that of a uniform map.
    """
    scored = data.landings.scored
    negatives = shuffled_negatives(scored, data.extents)
    weights = np.broadcast_to(weights, (len(scored), len(TERMS)))
    left_out = {"learned": ()} | CUES
    scores = {name: np.empty((len(scored), len(MEASURES))) for name in left_out}
    for batch in saccade_batches(data, "Weighing cues"):
        for name, terms in left_out.items():
            maps = probability_maps(batch.terms, without(weights[batch.saccades], terms))
            own = score_maps(maps, batch.rows, batch.columns, negatives=negatives[batch.stimulus])
            bits = np.log2(maps[np.arange(len(maps)), batch.rows, batch.columns] * maps[0].size)
            scores[name][batch.saccades] = np.column_stack([own.nss, own.auc, own.shuffled_auc, bits])
    return scores


def cue_table(scores: dict[str, np.ndarray], bootstrap: Bootstrap) -> pd.DataFrame:
    """Return how much of the model's NSS and log likelihood is lost without each cue, the largest first."""
    table = pd.DataFrame({"cue": list(CUES)})
    for measure in ("nss", "bits"):
        added = [(scores["learned"] - scores[cue])[:, MEASURES.index(measure)] for cue in CUES]
        estimate = bootstrap.estimate(np.column_stack(added))
        table[f"{measure}_added"], table[f"{measure}_added_se"] = estimate.value, estimate.se
    return table.sort_values("bits_added", ascending=False, ignore_index=True)


def cue_contributions(
    data: GazeData,
    model: GazeModel,
    *,
    seed: int = 0,
) -> pd.DataFrame:
    """Return, for each `cue`, the `nss_added` and `bits_added` that are lost when its weight is set to zero.

    Each has its `_se` over observers and stimuli. The other weights stay as they are.
    """
    scored = data.landings.scored
    scores = score_weights(data, model.weights)
    return cue_table(scores, Bootstrap(scored["observer"], scored["stimulus"], seed))


def seen_in_training(data: GazeData, model: GazeModel) -> list[str]:
    """Return the stimuli that show footage to which the model was fitted. Its scores there are not held out."""

    def was_seen(stimulus: Stimulus) -> bool:
        def search() -> Arrays:
            blocks = cached_maps(stimulus, "scene")
            return {"seen": np.array([model.was_fitted_to(block.maps["fingerprint"]) for block in blocks])}

        settings = "seen", viewing_settings(stimulus), model.fingerprints.tobytes()
        return bool(cached(search, stimulus.files, *settings)["seen"].any())

    return [name for name, stimulus in data.stimuli.items() if was_seen(stimulus)]
