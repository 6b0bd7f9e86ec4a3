"""The report's section on surprise around the target."""

from typing import Any

import numpy as np

from ....modeling.rsvp.predictors.inputs import around_target
from ....modeling.rsvp.statistics import sequence_statistics
from ....stimuli.rsvp.timing import Timing
from ...rsvp.agreement import answer_matrix, difficulty_classes
from ...rsvp.time_courses import LEAST_IN_CLASS, class_comparison, flanker_table, surprise_gain
from ..report import Block, DataTable, Note, Plot, Section
from . import plots
from .parts import HELD, Part, ReportInputs, absent, column_formats

_STATISTIC_FIGURES = {
    "mean": ("fig4_mean", "Mean surprise"),
    "std": ("fig5_standard_deviation", "Standard deviation of surprise"),
    "offset_cells": ("fig6_spatial_offset", "Offset of the maximum (cells)"),
}


def _comparison(courses: np.ndarray, class_names: np.ndarray, timing: Timing, *, among_several: bool) -> Part:
    """Compare surprise around the target between easy and hard sequences, given each one's course and class."""
    title = "Surprise"
    classes = {name: courses[class_names == name] for name in ("hard", "easy")}
    sizes = {f"{name}_sequences": len(members) for name, members in classes.items()}
    counted = f"{sizes['easy_sequences']} easy and {sizes['hard_sequences']} hard original sequences"
    large_enough = {name: members for name, members in classes.items() if len(members) >= LEAST_IN_CLASS}
    numbers: dict[str, Any] = dict(sizes)
    blocks: list[Block] = []
    picture_ms = timing.soa_ms
    if among_several:
        blocks.append(Note(f"This section has only the trials at the commonest timing, {timing}."))
    if timing != Timing():
        blocks.append(
            Note(
                f"Times are given for pictures of {timing}. The model takes one step for each picture and one for each "
                "blank, so its values are those that it gives if each lasts the paper's 50 ms."
            )
        )
    if len(large_enough) < len(classes):
        numbers["reason"] = f"There are {counted}. Comparing the classes needs {LEAST_IN_CLASS} of each."
        blocks.append(Note(numbers["reason"]))
    else:
        comparison = class_comparison(classes["easy"], classes["hard"], picture_ms)
        gain = surprise_gain(classes, picture_ms)
        numbers |= {"gain": gain, "time_courses": comparison}
        blocks += [
            f"From {counted}. Reordered ones are left out: their shape is built in. Bands are 95% intervals, "
            "Bonferroni-corrected for a panel's 11 frames. An open dot marks a difference that survives that "
            "correction; a filled dot, one that also survives correction for the figure's 8 features.",
            Plot(
                "fig3_gain",
                plots.gain_figure(classes, gain),
                "Combined surprise around the target (the paper's Fig 3).",
            ),
        ]
        for statistic, (name, label) in _STATISTIC_FIGURES.items():
            figure = plots.features_figure(comparison[comparison["statistic"] == statistic], label)
            blocks.append(Plot(name, figure, f"{label}, by feature (the paper's Fig {name[3]})."))
        blocks.append(
            DataTable("time_courses", comparison, "The numbers of those figures, with Welch's t tests.")
        )
    if large_enough:
        numbers["table_1"] = table = flanker_table(large_enough)
        caption = (
            "Target against flankers (the paper's Table 1), by paired t: positive is a W, negative an M."
        )
        formats = column_formats("+.2f", "t_hard", "t_easy") | {
            name: ".2g" for name in table.columns if name.startswith("p_")
        }
        blocks.append(DataTable("table1_flankers", table, caption, formats))
    return Section(title, blocks), numbers


def surprise_part(inputs: ReportInputs) -> Part:
    """Describe the surprise in the original sequences that were hard and in those that were easy."""
    loaded, targets = inputs.data, inputs.target_trials
    if loaded.picture_problem:
        return absent("Surprise", f"Surprise needs the pictures. {loaded.picture_problem}")
    # A faster rate makes sequences hard by itself, so the classes come from one timing.
    is_commonest = np.array([timing == loaded.timing for timing in loaded.timings[targets.index]], bool)
    originals = answer_matrix(targets[(targets["condition"] == "original") & is_commonest])
    classes = difficulty_classes(originals)
    classes = classes[classes["sequence"].isin(list(loaded.sequences))]
    if classes.empty and "hold" in inputs.numbers:
        return absent("Surprise", HELD)
    if classes.empty:
        return absent(
            "Surprise",
            "No original ordering with a target was answered. Reordered ones have their shape built in.",
        )
    sequences = [loaded.sequences[name] for name in classes["sequence"]]
    courses = [
        around_target(statistics["surprise"], sequence.focus_index + 1)
        for sequence, statistics in zip(sequences, sequence_statistics(sequences), strict=True)
    ]
    return _comparison(
        np.array(courses), classes["class"].to_numpy(), loaded.timing, among_several=not is_commonest.all()
    )
