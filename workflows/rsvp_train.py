"""`rsvp train`: learn from observers' answers how hard each sequence is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..analysis.reports.report import Note, Report, Section, check_report_output, write_report
from ..analysis.reports.rsvp.predictor_section import predictor_section
from ..analysis.rsvp.behaviour import usable
from ..analysis.rsvp.data import RsvpData, load_rsvp_data
from ..analysis.rsvp.responses import ResponseFormat
from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, name_of
from ..core.results import check_output
from ..core.snapshot import current_checksum
from ..core.tables import plain
from ..core.workers import using_workers
from ..modeling.rsvp.hit_rates import focus_index, sequence_inputs
from ..modeling.rsvp.predictors.binomial import Counts
from ..modeling.rsvp.predictors.fitting import Examples
from ..modeling.rsvp.predictors.inputs import Inputs
from ..modeling.rsvp.predictors.paper import RUNS, Variant, train_networks
from ..modeling.rsvp.predictors.predictor import PREDICTOR_KIND, Predictor, write_predictor
from ..modeling.rsvp.predictors.training import Training, train_model
from ..modeling.rsvp.statistics import sequence_statistics
from ..stimuli.pictures.reading import picture_size
from ..stimuli.rsvp.sets import RsvpSequence
from ..study.inclusion import Account, Inclusion
from ..study.locations import remember

TRAINING_KIND = "RSVP training report"
LEAST_TARGETS = 10


@dataclass(frozen=True)
class TrainedPredictor:
    """A predictor, the page that describes it if one was written, and what was left out of the data."""

    predictor: Predictor
    report_path: Path | None
    notes: list[str]


def train_rsvp_predictor(
    data: PathLike,
    output: PathLike,
    *,
    sets: Sequence[PathLike] = (),
    network: Variant | None = None,
    runs: int = RUNS,
    recognition_model: str | None = None,
    layout: ResponseFormat | None = None,
    include_simulated: bool = False,
    include_pilot: bool = False,
    rate_hz: float | None = None,
    report: bool = True,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> TrainedPredictor:
    """Train a predictor of hit rates, test it on held-out targets, and write it as JSON.

    Parameters
    ----------
    data, sets, layout, include_simulated, include_pilot, rate_hz
        As for `report_rsvp`.
    network
        Run the paper's networks, `runs` times each, and keep this variant in place of the default predictor.
    recognition_model
        Also give the default predictor each target's recognisability, as this network scores it.
    report
        Write the held-out scores and figures beside the predictor, as NAME_training.html.
    """
    with using_workers(workers, scheduler):
        if network and recognition_model:
            raise InputError(
                f"recognisability is an input of the default predictor only. Leave out {argument('network')}."
            )
        output = check_output(output, PREDICTOR_KIND, record_path=output)
        report_path = output.with_name(f"{output.stem}_training.html") if report else None
        if report_path:
            check_report_output(report_path, TRAINING_KIND)
        inclusion = Inclusion(include_pilot, include_simulated, rate_hz=rate_hz)
        loaded = load_rsvp_data(data, sets, inclusion=inclusion, layout=layout)
        answers = _answers(loaded, data)
        account = loaded.account(_reasons_not_to_train(loaded))
        notes = [*account.lines(), *loaded.notes]
        with threadpool_limits(1):  # the folds and runs fill the cores, and sums keep one order
            if network:
                statistics = sequence_statistics(answers.sequences)
                positions = [focus_index(each) + 1 for each in answers.sequences]
                found = train_networks(statistics, positions, answers.counts, network, runs=runs, seed=seed)
            else:
                inputs = sequence_inputs(answers.sequences, recognition_model)
                found = train_model(_examples(answers, inputs), seed=seed)
        predictor = _predictor(found, answers, loaded.simulated, recognition_model)
        settings = {
            "data": name_of(data),
            "sets": list(map(name_of, sets)),
            "rate_hz": loaded.rate_hz,
            "seed": seed,
        }
        write_predictor(predictor, output, settings)
        if report_path:
            write_report(_report(predictor, output, account, notes), report_path, TRAINING_KIND, settings)
        return TrainedPredictor(predictor, report_path, notes)


@dataclass(frozen=True)
class _Answers:
    """Sequences with a target, their hits counted by target, and their trials, each with its sequence's `row`."""

    sequences: list[RsvpSequence]
    counts: Counts
    trials: pd.DataFrame


def _reasons_not_to_train(loaded: RsvpData) -> pd.Series:
    trials = loaded.trials
    reasons = pd.Series("the pictures of their sequences are not here", trials.index)
    reasons = reasons.mask(trials["sequence"].isin(list(loaded.sequences)), "")
    return reasons.mask(~trials["target_present"], "no target, and the predictor learns only hit rates")


def _answers(loaded: RsvpData, data: PathLike) -> _Answers:
    if loaded.picture_problem:
        raise InputError(f"{data}: training needs the pictures. {loaded.picture_problem}")
    trials = usable(loaded.trials[_reasons_not_to_train(loaded) == ""])
    rows, names = pd.factorize(trials["sequence"], sort=True)
    sequences = [loaded.sequences[name] for name in names]
    keys = [current_checksum(each.pictures[focus_index(each)]) for each in sequences]
    distinct, targets = np.unique(keys, return_inverse=True)
    if len(distinct) < LEAST_TARGETS:
        raise InputError(
            f"{data}: only {len(distinct)} targets have usable answers. Training needs at least {LEAST_TARGETS}, "
            "and a few hundred to learn much."
        )
    counts = Counts(np.bincount(rows, trials["response"]), np.bincount(rows), targets)
    return _Answers(sequences, counts, trials.assign(row=rows))


def _examples(answers: _Answers, inputs: Inputs) -> Examples:
    return Examples(
        inputs=inputs,
        counts=replace(answers.counts, family=np.unique(inputs.families, return_inverse=True)[1]),
        targets=answers.counts.family,
        is_shuffle=answers.trials.groupby("row")["condition"].first().eq("original").to_numpy(),
        circumstances=_circumstances(answers.trials),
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


def _circumstances(trials: pd.DataFrame) -> np.ndarray:
    """Return each sequence's share of repeated views, and each observer's share of its trials beyond the usual."""
    observers = pd.crosstab(trials["row"], trials["subject"], normalize="index")
    columns = np.column_stack(
        [(trials["exposure"] > 0).groupby(trials["row"]).mean(), observers - observers.mean()]
    )
    return columns[:, np.abs(columns).max(axis=0) > 1e-9]


def _report(predictor: Predictor, path: Path, account: Account, notes: list[str]) -> Report:
    section, numbers = predictor_section(predictor)
    section = Section(section.title, [*map(Note, notes), *section.blocks])
    return Report(
        "Predicting hit rates",
        name_of(path),
        [section],
        numbers | {"account": account.record()},
        predictor.simulated,
    )
