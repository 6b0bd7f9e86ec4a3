"""Training a predictor on observers' answers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import name_of
from ...core.snapshot import current_checksum
from ...core.tables import plain
from ...modeling.rsvp.hit_rates import sequence_inputs
from ...modeling.rsvp.predictors.binomial import Counts
from ...modeling.rsvp.predictors.fitting import Examples
from ...modeling.rsvp.predictors.held_out import Training
from ...modeling.rsvp.predictors.inputs import SHUFFLES, Inputs
from ...modeling.rsvp.predictors.paper import Variant, train_networks
from ...modeling.rsvp.predictors.predictor import Predictor
from ...modeling.rsvp.predictors.training import train_model
from ...modeling.rsvp.statistics import sequence_statistics
from ...stimuli.pictures.reading import picture_size
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.inclusion import Account
from ...study.locations import remember
from .behaviour import usable
from .data import RsvpData

LEAST_TARGETS = 10

_MOST_SEQUENCES_FOR_ALL_SHUFFLES = 10_000  # with more, one shuffle each is enough to tell order from pictures


# One BLAS thread: the folds and runs already fill the cores, and a fixed order of summing keeps results repeatable.
@threadpool_limits.wrap(1)
def train_predictor(
    loaded: RsvpData, network: Variant | None, runs: int, recognition_model: str | None, seed: int
) -> Predictor:
    """Fit the default predictor or, given a `network`, the paper's networks, and test it on held-out targets."""
    if network and recognition_model:
        raise InputError(
            f"recognisability is an input of the default predictor only. Leave out {argument('network')}."
        )
    answers = _answers(loaded)
    if network:
        _check_one_design(answers.sequences, loaded.source)
        positions = [each.focus_index + 1 for each in answers.sequences]
        statistics = sequence_statistics(answers.sequences)
        found = train_networks(statistics, positions, answers.counts, network, runs=runs, seed=seed)
    else:
        n_shuffles = SHUFFLES if len(answers.sequences) <= _MOST_SEQUENCES_FOR_ALL_SHUFFLES else 1
        inputs = sequence_inputs(answers.sequences, recognition_model, n_shuffles)
        found = train_model(_examples(answers, inputs), seed=seed)
    return _predictor(found, answers, loaded.simulated, recognition_model)


def training_account(loaded: RsvpData) -> Account:
    """Say which trials train a predictor, and why the others do not."""
    return loaded.account(_reasons_not_to_train(loaded))


@dataclass(frozen=True)
class _Answers:
    """What a predictor is trained on.

    `sequences` are those with a target. `counts` has the hits and trials of each, grouped by target picture.
    In `trials`, the column `row` is the index of the trial's sequence.
    """

    sequences: list[RsvpSequence]
    counts: Counts
    trials: pd.DataFrame


def _reasons_not_to_train(loaded: RsvpData) -> pd.Series:
    trials = loaded.trials
    reasons = pd.Series("the pictures of their sequences are not here", trials.index)
    reasons = reasons.mask(trials["sequence"].isin(list(loaded.sequences)), "")
    return reasons.mask(~trials["target_present"], "no target, and the predictor learns only hit rates")


def _answers(loaded: RsvpData) -> _Answers:
    if loaded.picture_problem:
        raise InputError(f"{loaded.source}: training needs the pictures. {loaded.picture_problem}")
    trials = usable(loaded.trials[_reasons_not_to_train(loaded) == ""])
    shown = list(zip(trials["sequence"], loaded.timings[trials.index], strict=True))
    kinds = {pair: row for row, pair in enumerate(sorted(set(shown)))}
    rows = np.array([kinds[pair] for pair in shown], int)
    sequences = [replace(loaded.sequences[name], **timing._asdict()) for name, timing in kinds]
    keys = [current_checksum(each.pictures[each.focus_index]) for each in sequences]
    distinct, targets = np.unique(keys, return_inverse=True)
    if len(distinct) < LEAST_TARGETS:
        raise InputError(
            f"{loaded.source}: only {len(distinct)} targets have usable answers. Training needs at least "
            f"{LEAST_TARGETS}, and a few hundred to learn much."
        )
    if trials["response"].nunique() == 1:
        outcome = "found" if trials["response"].all() else "missed"
        raise InputError(
            f"{loaded.source}: every target was {outcome} every time, so there is nothing to predict."
        )
    counts = Counts(np.bincount(rows, trials["response"]), np.bincount(rows), targets)
    return _Answers(sequences, counts, trials.assign(row=rows))


def _check_one_design(sequences: list[RsvpSequence], source: Path) -> None:
    if len({(each.timing, len(each.pictures)) for each in sequences}) > 1:
        raise InputError(
            f"{source}: the paper's network takes streams of one length and one timing, and these have several. "
            f"Choose with {argument('rate_hz')}, or leave out {argument('network')}."
        )


def _examples(answers: _Answers, inputs: Inputs) -> Examples:
    return Examples(
        inputs=inputs,
        counts=answers.counts,
        is_shuffle=answers.trials.groupby("row")["condition"].first().eq("original").to_numpy(),
        covariates=_covariates(answers.trials),
    )


def _predictor(
    found: Training[Any], answers: _Answers, simulated: bool, recognition_model: str | None
) -> Predictor:
    names, counts = [each.name for each in answers.sequences], answers.counts
    rates = {"observed": counts.hits / counts.trials, "predicted": found.held_out}
    held_out = pd.DataFrame({"sequence": names, "trials": counts.trials, **rates}).dropna()
    return Predictor(
        model=found.model,
        whole_model=found.whole_model,
        has_skill=found.has_skill,
        order_matters=found.order_matters,
        simulated=simulated,
        picture_size_px=picture_size(answers.sequences[0].pictures[0]),
        timings=tuple(sorted({each.timing for each in answers.sequences})),
        recognition_model=recognition_model and _recorded_network(recognition_model),
        trained_on=names,
        validation=plain(found.validation | {"held_out": held_out}),
    )


def _recorded_network(model: str) -> str:
    """Return a network's name on Hugging Face, or that of its folder, which this computer remembers."""
    if not Path(model).exists():
        return model
    remember(Path(model).resolve())
    return name_of(model)


def _covariates(trials: pd.DataFrame) -> np.ndarray:
    """Return the covariates, [sequence, column], without any column that is all zero.

    The first is the share of a sequence's trials that were repeated views. Then comes each observer's share
    of its trials, minus that observer's mean share over all sequences.
    """
    observers = pd.crosstab(trials["row"], trials["subject"], normalize="index")
    columns = np.column_stack(
        [(trials["exposure"] > 0).groupby(trials["row"]).mean(), observers - observers.mean()]
    )
    return columns[:, np.abs(columns).max(axis=0) > 1e-9]
