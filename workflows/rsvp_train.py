"""`rsvp train`: learn from observers' answers how hard each sequence is."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..analysis.report import Note, Report, Section, check_report_output, plain, write_report
from ..analysis.rsvp.behaviour import usable
from ..analysis.rsvp.predictor_section import predictor_section
from ..analysis.rsvp.responses import ResponseFormat
from ..modeling.difficulty.binomial import Counts
from ..modeling.difficulty.paper import RUNS, Variant, train_networks
from ..modeling.difficulty.predictor import PREDICTOR_KIND, Predictor, write_predictor
from ..modeling.difficulty.training import Examples, train_model
from ..stimuli.pictures import picture_size
from ..stimuli.rsvp_sets import RsvpSequence
from ..study.errors import InputError
from ..study.files import PathLike
from ..study.results import check_output
from .hit_rates import focus_index, sequence_inputs
from .rsvp_data import RsvpData, load_rsvp_data
from .rsvp_statistics import sequence_statistics
from .streams import picture_key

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
    report: bool = True,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> TrainedPredictor:
    """Train a predictor of hit rates, test it on held-out targets, and write it as JSON.

    Parameters
    ----------
    data, sets, layout, include_simulated, include_pilot
        See `load_rsvp_data`.
    network
        Run the paper's networks, `runs` times each, and keep this variant in place of the default predictor.
    recognition_model
        Also give the default predictor each target's recognisability, as this network scores it.
    report
        Write the held-out scores and figures beside the predictor, as NAME_training.html.
    """
    if network and recognition_model:
        raise InputError("recognisability is an input of the default predictor only. Leave out --network.")
    output = check_output(output, PREDICTOR_KIND, record_path=output)
    report_path = (
        check_report_output(output.with_name(f"{output.stem}_training.html"), TRAINING_KIND)
        if report
        else None
    )
    loaded = load_rsvp_data(
        data, sets, layout=layout, include_simulated=include_simulated, include_pilot=include_pilot
    )
    trials, sequences, targets = _training_trials(loaded, data)
    hits, seen = (trials.groupby("row")["response"].agg(how).to_numpy(dtype=float) for how in ("sum", "size"))
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler}
    with threadpool_limits(1):  # the folds and runs fill the cores, and sums keep one order
        if network:
            statistics, positions = (
                sequence_statistics(sequences, **options),
                [focus_index(each) + 1 for each in sequences],
            )
            found = train_networks(
                statistics,
                positions,
                Counts(hits, seen, targets),
                targets,
                network,
                runs=runs,
                seed=seed,
                workers=workers,
            )
            fitted, rows = (found.network, None, found.has_skill, False), found.rows
        else:
            inputs = sequence_inputs(sequences, recognition_model, **options)
            counts = Counts(hits, seen, np.unique(inputs.families, return_inverse=True)[1])
            is_shuffle = np.array([each.condition == "original" for each in sequences])
            found = train_model(
                Examples(inputs, counts, targets, is_shuffle, _circumstances(trials)),
                seed=seed,
                workers=workers,
            )
            fitted, rows = (
                (found.model, found.whole_model, found.has_skill, found.order_matters),
                np.arange(len(hits)),
            )
    held_out = pd.DataFrame(
        {"sequence": [each.name for each in sequences], "condition": [each.condition for each in sequences]}
        | {"trials": seen.astype(int), "observed": hits / seen}
    ).iloc[rows]
    validation = plain(found.validation | {"held_out": held_out.assign(predicted=found.held_out.round(4))})
    size_px = picture_size(sequences[0].pictures[0])
    predictor = Predictor(
        *fitted, loaded.simulated, size_px, recognition_model, [each.name for each in sequences], validation
    )
    settings = {
        "data": str(data),
        "sets": list(map(str, sets)),
        "seed": seed,
        "network": network and asdict(network),
    }
    write_predictor(predictor, output, settings)
    if report_path:
        write_report(_report(predictor, output, loaded.notes), report_path, TRAINING_KIND, settings)
    return TrainedPredictor(predictor, report_path, loaded.notes)


def _training_trials(loaded: RsvpData, data: PathLike) -> tuple[pd.DataFrame, list[RsvpSequence], np.ndarray]:
    """Return the trials with a target, each with the `row` of its sequence; those sequences; their targets."""
    if loaded.picture_problem:
        raise InputError(f"{data}: training needs the pictures. {loaded.picture_problem}")
    trials = usable(loaded.trials)
    trials = trials[trials["target_present"] & trials["sequence"].isin(list(loaded.sequences))]
    rows, names = pd.factorize(trials["sequence"], sort=True)
    sequences = [loaded.sequences[name] for name in names]
    targets, distinct = pd.factorize(
        np.array([picture_key(each.pictures[focus_index(each)]) for each in sequences])
    )
    if len(distinct) < LEAST_TARGETS:
        raise InputError(
            f"{data}: only {len(distinct)} targets have usable answers. Training needs at least {LEAST_TARGETS}, "
            "and a few hundred to learn much."
        )
    return trials.assign(row=rows), sequences, targets


def _circumstances(trials: pd.DataFrame) -> np.ndarray:
    """Return each sequence's share of repeated views, and each observer's share of its trials beyond the usual."""
    observers = pd.crosstab(trials["row"], trials["subject"], normalize="index")
    columns = np.column_stack(
        [(trials["exposure"] > 0).groupby(trials["row"]).mean(), observers - observers.mean()]
    )
    return columns[:, np.abs(columns).max(axis=0) > 1e-9]


def _report(predictor: Predictor, path: Path, notes: list[str]) -> Report:
    section, numbers = predictor_section(predictor)
    section = Section(section.title, [*map(Note, notes), *section.blocks])
    return Report("Predicting hit rates", path.name, [section], numbers, predictor.simulated)
