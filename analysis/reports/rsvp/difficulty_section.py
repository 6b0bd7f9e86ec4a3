"""The report's section on hard and easy sequences, and on how well observers agree."""

from typing import Any

import numpy as np

from ....core.notebook import counted
from ....modeling.rsvp.predictors.scores import paper_baselines
from ...rsvp.agreement import (
    CLASSES,
    answer_matrix,
    difficulty_classes,
    hit_distribution,
    hit_rate_reliability,
    pairwise_agreement,
)
from ...rsvp.verdict import p_text
from ..report import Block, DataTable, Facts, Note, Plot, Section
from . import plots
from .parts import HELD, Part, ReportInputs, absent, column_formats

SEEN_ONCE = "Each sequence was answered once, so hard only means missed, and easy means found."

_FEW_OBSERVERS = 4


def difficulty_part(inputs: ReportInputs) -> Part:
    """Describe the classes, agreement and reliability of the original sequences or, if none was shown, of all."""
    title, rng = "Hard and easy sequences", np.random.default_rng(inputs.seed)
    answers, scope = inputs.original_answers, "original sequences"
    if not len(answers):
        answers, scope = answer_matrix(inputs.target_trials), "sequences"
    if answers.empty:
        return absent(
            title, HELD if "hold" in inputs.numbers else "No sequence with a target has a usable answer."
        )
    classes, matrix = difficulty_classes(answers), answers.to_numpy()
    counts = {"missed_by_all": int((classes["hits"] == 0).sum())}
    counts |= {name: int((classes["class"] == name).sum()) for name in CLASSES}
    agreement, reliability = pairwise_agreement(matrix), hit_rate_reliability(matrix, rng)
    baselines = paper_baselines(classes["hit_rate"].to_numpy(), classes["hit_rate"].mean())
    distribution = hit_distribution(matrix)
    fewest, most = classes["observers"].min(), classes["observers"].max()
    answered_by = f"{fewest} to {most} observers" if most > fewest else counted(most, "observer")
    blocks: list[Block] = [
        f"{len(classes):,} {scope} with a target, each answered by {answered_by}. "
        "Hard: found by at most 1 in 8 of them. Easy: by at least 7 in 8.",
        Facts({name.replace("_", " ").capitalize(): f"{count:,}" for name, count in counts.items()}),
        Plot(
            "hit_distribution",
            plots.distribution_figure(distribution),
            "Sequences by hit rate: hard on the left, easy on the right.",
        ),
        _agreement_text(agreement),
        _reliability_text(reliability),
        f"By the paper's score (Eq 7), a naive guess is right in {baselines['naive']:.1%} of these trials, and "
        f"guessing the mean in {baselines['bayes']:.1%}. A predictor has to beat both.",
        DataTable("sequences", classes, "Each sequence's hits and class.", column_formats(".1%", "hit_rate")),
    ]
    if most == 1:
        blocks.insert(1, Note(SEEN_ONCE))
    elif fewest < _FEW_OBSERVERS:
        blocks.insert(
            1,
            Note(f"With fewer than {_FEW_OBSERVERS} observers, chance often makes a sequence hard or easy."),
        )
    numbers = {
        "scope": scope,
        "sequences": len(classes),
        "most_observers": most,
        **counts,
        "distribution": distribution,
    }
    numbers |= {"agreement": agreement, "reliability": reliability}
    return Section(title, blocks), numbers | {f"{name}_score": score for name, score in baselines.items()}


def _agreement_text(agreement: dict[str, Any]) -> Block:
    if "reason" in agreement:
        return Note(f"Agreement cannot be measured: {agreement['reason']}.")
    return (
        f"Two observers gave the same answer {agreement['observed']:.1%} of the time. Independent observers with "
        f"their hit rates would agree {agreement['if_independent']:.1%} of the time "
        f"(kappa {agreement['kappa']:.2f}, {p_text(agreement['p'])})."
    )


def _reliability_text(reliability: dict[str, Any]) -> Block:
    if "reason" in reliability:
        return Note(f"Reliability cannot be measured: {reliability['reason']}.")
    return (
        f"Hit rates from two halves of the observers correlate at r = {reliability['split_half_r']:.2f}, a reliability "
        f"of {reliability['spearman_brown']:.2f} for the whole group. No predictor can be expected to correlate with "
        f"these hit rates above {reliability['noise_ceiling_r']:.2f}: the noise ceiling."
    )
