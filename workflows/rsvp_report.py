"""`rsvp report`: every analysis of an RSVP study, on one page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.reports.report import Block, Note, Report, Section, check_report_output, write_report
from ..analysis.reports.rsvp.methods import methods_text
from ..analysis.reports.rsvp.predictor_section import predictor_section
from ..analysis.reports.rsvp.sections import (
    Part,
    absent,
    behaviour_part,
    difficulty_part,
    retest_part,
    surprise_part,
)
from ..analysis.reports.rsvp.viewer import LIMIT_SEQUENCES, thumbnail, thumbnail_side_px, viewer_widget
from ..analysis.rsvp.agreement import answer_matrix, difficulty_classes
from ..analysis.rsvp.behaviour import usable
from ..analysis.rsvp.data import RsvpData, load_rsvp_data
from ..analysis.rsvp.responses import ResponseFormat
from ..core.arguments import argument
from ..core.cache import Arrays, cached
from ..core.errors import InputError
from ..core.files import PathLike, name_of
from ..core.progress import track
from ..core.workers import parallel_map, using_workers
from ..modeling.rsvp.hit_rates import focus_index, predicted_hit_rates, predictor_for, predictor_settings
from ..modeling.rsvp.predictors.inputs import around_target
from ..modeling.rsvp.predictors.predictor import Predictor
from ..modeling.rsvp.statistics import sequence_statistics
from ..stimuli.rsvp.sets import RsvpSequence
from ..study.inclusion import Inclusion

REPORT_KIND = "RSVP report"


def report_rsvp(
    data: PathLike,
    output: PathLike,
    *,
    sets: Sequence[PathLike] = (),
    predictor: PathLike | None = None,
    layout: ResponseFormat | None = None,
    include_simulated: bool = False,
    include_pilot: bool = False,
    rate_hz: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Write the report, and return the numbers that its JSON file holds.

    Parameters
    ----------
    data
        A study folder, a table of responses or a folder of tables.
    sets
        The sets that were shown. A study knows its own. Without the pictures, the report has no surprise and
        no viewer.
    layout
        How a table's columns and answers differ from ours.
    include_simulated, include_pilot
        Also analyse simulated observers where there are people; also analyse pilot sessions.
    rate_hz
        Which sessions of a study to analyse, if it has several rates. For a table, the rate that it was shown at.
    predictor
        Adds its held-out scores, and checks its predictions for the sequences that it was not trained on.
    """
    with using_workers(workers, scheduler):
        check_report_output(output, REPORT_KIND)
        inclusion = Inclusion(include_pilot, include_simulated, rate_hz=rate_hz)
        loaded = load_rsvp_data(data, sets, inclusion=inclusion, layout=layout)
        trained = predictor_for(predictor, _with_pictures(loaded, data)) if predictor else None
        simulated = loaded.simulated or bool(trained and trained.simulated)
        if simulated and not loaded.simulated and not include_simulated:
            raise InputError(
                f"{predictor}: was trained on simulated observers. To use it here, add "
                f"{argument('include_simulated', True)}."
            )
        sections, numbers = _analyses(loaded, trained, seed)
        settings = {
            "data": name_of(data),
            "sets": list(map(name_of, sets)),
            "layout": layout and vars(layout),
            "include_simulated": include_simulated,
            "include_pilot": include_pilot,
            "rate_hz": loaded.rate_hz,
            "seed": seed,
        }
        report = Report(
            "RSVP report", name_of(data), sections, numbers, simulated, {"trials": loaded.listing}
        )
        return write_report(report, output, REPORT_KIND, settings | predictor_settings(predictor))


def _analyses(
    loaded: RsvpData, predictor: Predictor | None, seed: int
) -> tuple[list[Section], dict[str, Any]]:
    kept = usable(loaded.trials)
    targets = kept[kept["target_present"]]
    originals = answer_matrix(targets[targets["condition"] == "original"])
    answers = originals if len(originals) else answer_matrix(targets)
    scope = "original sequences" if len(originals) else "sequences"
    account = loaded.account()
    notes = [*account.lines(), *loaded.notes]
    parts = {
        "behaviour": behaviour_part(loaded.trials, account, notes),
        "difficulty": difficulty_part(answers, scope, np.random.default_rng(seed)),
        "surprise": _surprise(loaded, originals),
        "retest": retest_part(_with_predictions(kept, loaded, predictor) if predictor else kept),
    }
    if predictor:
        parts["predictor"] = predictor_section(predictor, retested="promises" in parts["retest"][1])
    numbers = {name: part[1] for name, part in parts.items()}
    sequences = list(loaded.sequences.values())
    methods = methods_text(
        loaded.trials,
        sequences,
        loaded.sessions,
        numbers,
        simulated=loaded.simulated,
        n_other_trials=loaded.n_other_trials,
    )
    sections = [part[0] for part in parts.values()]
    sections += [] if loaded.picture_problem else [_viewer(loaded, kept)]
    numbers = {"notes": notes, "account": account.record(), **numbers, "methods": methods}
    return [*sections, Section("Methods", [methods])], numbers


def _with_pictures(loaded: RsvpData, data: PathLike) -> list[RsvpSequence]:
    if loaded.picture_problem:
        raise InputError(f"{data}: {argument('predictor')} needs the pictures. {loaded.picture_problem}")
    return list(loaded.sequences.values())


def _surprise(loaded: RsvpData, originals: pd.DataFrame) -> Part:
    if loaded.picture_problem:
        return absent("Surprise", f"Surprise needs the pictures. {loaded.picture_problem}")
    classes = difficulty_classes(originals)
    classes = classes[classes["sequence"].isin(list(loaded.sequences))]
    if classes.empty:
        return absent(
            "Surprise",
            "No original ordering with a target was answered. Reordered ones have their shape built in.",
        )
    sequences = [loaded.sequences[name] for name in classes["sequence"]]
    courses = [
        around_target(statistics["surprise"], focus_index(sequence) + 1)
        for sequence, statistics in zip(sequences, sequence_statistics(sequences), strict=True)
    ]
    return surprise_part(np.array(courses), classes["class"].to_numpy(), loaded.rate_hz)


def _with_predictions(trials: pd.DataFrame, loaded: RsvpData, predictor: Predictor) -> pd.DataFrame:
    """Predict the hit rates that no set promised. Sequences that trained the predictor would be no test of it."""
    unpromised = set(trials["sequence"][trials["hit_rate"].isna()]) - set(predictor.trained_on)
    sequences = [sequence for name, sequence in loaded.sequences.items() if name in unpromised]
    rates = predicted_hit_rates(sequences, predictor)["hit_rate"].set_axis([each.name for each in sequences])
    return trials.assign(hit_rate=trials["hit_rate"].fillna(trials["sequence"].map(rates)))


def _outcomes(trials: pd.DataFrame) -> dict[str, str]:
    wording = {
        True: "{class}, found by {hits} of {observers}",
        False: "no target, {hits} of {observers} said yes",
    }
    return {
        row["sequence"]: text.format_map(row)
        for present, text in wording.items()
        for row in difficulty_classes(answer_matrix(trials[trials["target_present"] == present])).to_dict(
            "records"
        )
    }


def _viewer(loaded: RsvpData, trials: pd.DataFrame) -> Section:
    targets_first = sorted(loaded.sequences.values(), key=lambda each: each.target_position is None)
    sequences = targets_first[:LIMIT_SEQUENCES]
    pictures = list(dict.fromkeys(path for sequence in sequences for path in sequence.pictures))
    side_px = thumbnail_side_px(len(pictures))

    def small(path: Path) -> bytes:
        def compute() -> Arrays:
            return {"jpeg": np.frombuffer(thumbnail(path, side_px), np.uint8)}

        return cached(compute, [path], "thumbnail", side_px)["jpeg"].tobytes()

    thumbnails = track(parallel_map(small, pictures), "Thumbnails", len(pictures))
    blocks: list[Block] = [
        "Each picture beside its combined surprise, on one scale within a sequence. The target is outlined. "
        "A browser's timing is only approximate.",
        viewer_widget(
            sequences,
            sequence_statistics(sequences),
            dict(zip(pictures, thumbnails, strict=True)),
            _outcomes(trials),
            1000 / loaded.rate_hz,
        ),
    ]
    if len(sequences) < len(loaded.sequences):
        blocks.append(
            Note(
                f"The viewer holds the first {LIMIT_SEQUENCES:,} sequences. Draw any other with `rsvp show`."
            )
        )
    return Section("Viewer", blocks)
