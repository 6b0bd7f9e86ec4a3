"""The parts of the RSVP report. Each function returns a section of the page, and its numbers."""

from typing import Any

import numpy as np
import pandas as pd

from ....core.arguments import argument
from ....modeling.rsvp.masking import FRAME_MS
from ....modeling.rsvp.predictors.scores import paper_baselines
from ....study.inclusion import Account
from ...rsvp.agreement import (
    CLASSES,
    difficulty_classes,
    hit_distribution,
    hit_rate_reliability,
    pairwise_agreement,
)
from ...rsvp.behaviour import exclusion_table, observer_table, performance
from ...rsvp.retest import (
    CONFOUNDED,
    LIMIT_CONDITIONS,
    condition_table,
    contrast_table,
    ordered_conditions,
    promise_table,
    promised_trials,
)
from ...rsvp.time_courses import LEAST_IN_CLASS, class_comparison, flanker_table, surprise_gain
from ..report import Block, DataTable, Facts, Note, Plot, Section
from . import plots

Part = tuple[Section, dict[str, Any]]

_STATISTIC_FIGURES = {
    "mean": ("fig4_mean", "Mean surprise"),
    "std": ("fig5_standard_deviation", "Standard deviation of surprise"),
    "offset_cells": ("fig6_spatial_offset", "Offset of the maximum (cells)"),
}
_FEW_OBSERVERS = 4


def absent(title: str, reason: str) -> Part:
    """Return a part that says why it is empty."""
    return Section(title, [Note(reason)]), {"reason": reason}


def _formats(specification: str, *columns: str) -> dict[str, str]:
    return dict.fromkeys(columns, specification)


def _facts(numbers: dict[str, Any], labels: dict[str, tuple[str, str]]) -> dict[str, str]:
    """Format those of the numbers that exist."""
    return {
        label: format(numbers[name], how)
        for name, (label, how) in labels.items()
        if numbers.get(name) is not None
    }


def behaviour_part(trials: pd.DataFrame, account: Account, notes: list[str]) -> Part:
    """Describe each observer, and the trials left out."""
    observers, exclusions = observer_table(trials), exclusion_table(trials)
    overall = {"observers": len(observers)} | performance(trials)
    for name in ("d_prime", "criterion"):  # pooling trials would understate them
        overall[name] = observers[name].dropna().mean() if observers[name].count() else None
    labels = {
        "observers": ("Observers", ","),
        "on_disk": ("Trials on disk", ","),
        "analysed": ("Analysed", ","),
        "hit_rate": ("Hits", ".1%"),
        "false_alarm_rate": ("False alarms", ".1%"),
        "d_prime": ("Mean d'", ".2f"),
    }
    blocks: list[Block] = [Facts(_facts(overall | account.record(), labels)), *map(Note, notes)]
    if overall["left_out"] < overall["trials"]:
        blocks.append(
            Plot("observers", plots.observers_figure(observers), "Each observer, over all conditions.")
        )
    formats = _formats(".1%", "hit_rate", "false_alarm_rate") | _formats(".2f", "d_prime", "criterion")
    headings = {"d_prime": "d'", "median_rt_ms": "median RT (ms)", "median_hit_rt_ms": "of hits (ms)"}
    blocks.append(
        DataTable("observers", observers, "A positive criterion is a bias towards no.", formats, headings)
    )
    blocks.append(
        DataTable("exclusions", account.table(), "All that is on disk but not analysed, and why.")
        if account.left_out
        else "No trial was left out."
    )
    blocks.append("Every trial that could be read is in trials.csv, with your own columns.")
    return Section("Behaviour", blocks), overall | {"by_observer": observers, "exclusions": exclusions}


def difficulty_part(answers: pd.DataFrame, scope: str, rng: np.random.Generator) -> Part:
    """Describe the classes, agreement and reliability of an `answer_matrix`. `scope` says which sequences it has."""
    title = "Hard and easy sequences"
    if answers.empty:
        return absent(title, "No sequence with a target has a usable answer.")
    classes, matrix = difficulty_classes(answers), answers.to_numpy()
    counts = {"missed_by_all": int((classes["hits"] == 0).sum())}
    counts |= {name: int((classes["class"] == name).sum()) for name in CLASSES}
    agreement, reliability = pairwise_agreement(matrix), hit_rate_reliability(matrix, rng)
    baselines = paper_baselines(classes["hit_rate"].to_numpy(), classes["hit_rate"].mean())
    distribution = hit_distribution(matrix)
    fewest, most = classes["observers"].min(), classes["observers"].max()
    blocks: list[Block] = [
        f"{len(classes):,} {scope} with a target, each answered by {fewest}{f' to {most}' * bool(most > fewest)} "
        f"observer{'s' * bool(most > 1)}. Hard: found by at most 1 in 8 of them. Easy: by at least 7 in 8.",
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
        DataTable("sequences", classes, "Each sequence's hits and class.", _formats(".1%", "hit_rate")),
    ]
    if fewest < _FEW_OBSERVERS:
        blocks.insert(
            1,
            Note(f"With fewer than {_FEW_OBSERVERS} observers, chance often makes a sequence hard or easy."),
        )
    numbers = {"scope": scope, "sequences": len(classes), **counts, "distribution": distribution}
    numbers |= {"agreement": agreement, "reliability": reliability}
    return Section(title, blocks), numbers | {f"{name}_score": score for name, score in baselines.items()}


def _p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _agreement_text(agreement: dict[str, Any]) -> Block:
    if "reason" in agreement:
        return Note(f"Agreement cannot be measured: {agreement['reason']}.")
    return (
        f"Two observers gave the same answer {agreement['observed']:.1%} of the time. Independent observers with "
        f"their hit rates would agree {agreement['if_independent']:.1%} of the time "
        f"(kappa {agreement['kappa']:.2f}, {_p_text(agreement['p'])})."
    )


def _reliability_text(reliability: dict[str, Any]) -> Block:
    if "reason" in reliability:
        return Note(f"Reliability cannot be measured: {reliability['reason']}.")
    return (
        f"Hit rates from two halves of the observers correlate at r = {reliability['split_half_r']:.2f}, a reliability "
        f"of {reliability['spearman_brown']:.2f} for the whole group. No predictor can be expected to correlate with "
        f"these hit rates above {reliability['noise_ceiling_r']:.2f}: the noise ceiling."
    )


def surprise_part(courses: np.ndarray, class_names: np.ndarray, rate_hz: float) -> Part:
    """Compare surprise around the target between easy and hard sequences, given each one's course and class."""
    title = "Surprise"
    classes = {name: courses[class_names == name] for name in ("hard", "easy")}
    sizes = {f"{name}_sequences": len(members) for name, members in classes.items()}
    counted = f"{sizes['easy_sequences']} easy and {sizes['hard_sequences']} hard original sequences"
    large_enough = {name: members for name, members in classes.items() if len(members) >= LEAST_IN_CLASS}
    numbers: dict[str, Any] = dict(sizes)
    blocks: list[Block] = []
    picture_ms = 1000 / rate_hz
    if picture_ms != FRAME_MS:
        blocks.append(
            Note(
                f"The pictures were shown at {rate_hz:g} Hz, and times are given for that rate. The model takes one "
                "step for each picture, so its values are those that it gives at the paper's 20 Hz."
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
        formats = _formats("+.2f", "t_hard", "t_easy") | {
            name: ".2g" for name in table.columns if name.startswith("p_")
        }
        blocks.append(DataTable("table1_flankers", table, caption, formats))
    return Section(title, blocks), numbers


def retest_part(trials: pd.DataFrame) -> Part:
    """Compare the conditions of usable trials, and check the hit rates that were promised."""
    title, targets = "Re-test", trials[trials["target_present"]]
    conditions, promised = ordered_conditions(targets), promised_trials(trials)
    if len(conditions) > LIMIT_CONDITIONS:
        return absent(
            title, f"There are {len(conditions)} conditions; at most {LIMIT_CONDITIONS} can be compared."
        )
    if len(conditions) < 2 and promised.empty:
        return absent(
            title, "There is nothing to compare yet. Reorder the set, and run its orderings together."
        )
    blocks: list[Block] = []
    numbers: dict[str, Any] = {}
    if len(conditions) > 1:
        rates, contrasts = condition_table(trials), contrast_table(trials)
        numbers |= {
            "effect_found": bool(contrasts["effect"].any()),
            "conditions": rates,
            "contrasts": contrasts,
        }
        numbers["summary"] = _retest_summary(contrasts)
        blocks += [numbers["summary"], *_comparison_blocks(rates, contrasts, targets)]
    if len(promised):
        numbers["promises"] = promises = promise_table(promised)
        figure = plots.promise_figure(promised, ordered_conditions(promised))
        formats = _formats(".1%", "predicted", "observed") | _formats("+.1%", "error", "low", "high")
        blocks += [
            Plot(
                "promises",
                figure,
                "Observed against predicted hit rates. Bars: 95% over the sequences of a bin.",
            ),
            DataTable(
                "promises", promises, "Observed minus predicted hit rate, with its 95% interval.", formats
            ),
        ]
    else:
        blocks.append(
            f"These sets promise no hit rates. Give {argument('predictor')} to check its predictions against them."
        )
    return Section(title, blocks), numbers


def _retest_summary(contrasts: pd.DataFrame) -> str:
    found = contrasts[contrasts["effect"]]
    if found.empty:
        testable = contrasts["p"].notna() & (contrasts["design"] != CONFOUNDED)
        return (
            "No difference between the conditions was found."
            if testable.any()
            else "This design cannot test the effect of order."
        )
    row = max(found.to_dict("records"), key=lambda contrast: abs(contrast["difference"]))
    return (
        f"Order changed the hit rate: {row['first']} minus {row['second']} is {100 * row['difference']:+.1f} points "
        f"(95% interval {100 * row['low']:+.1f} to {100 * row['high']:+.1f}, corrected {_p_text(row['p_holm'])})."
    )


def _comparison_blocks(rates: pd.DataFrame, contrasts: pd.DataFrame, targets: pd.DataFrame) -> list[Block]:
    warning = "Some conditions always came after others: their difference may come from knowing the target."
    percentages = _formats(".1%", "hit_rate", "low", "high", "first_view_hit_rate", "false_alarm_rate")
    return [
        *([Note(warning)] if (contrasts["design"] == CONFOUNDED).any() else []),
        Plot(
            "retest",
            plots.retest_figure(rates, targets),
            "Hit rates with 95% intervals; thin lines are observers.",
        ),
        DataTable(
            "conditions",
            rates,
            "Each condition. Intervals treat observers and targets as samples.",
            percentages,
            {"d_prime": "d'"},
        ),
        DataTable(
            "contrasts",
            contrasts,
            "First minus second, on the same targets and at equal earlier exposure, with 95% intervals.",
            _formats("+.1%", "difference", "low", "high") | _formats(".2g", "p", "p_holm") | {"df": ".1f"},
            {"p_holm": "p (Holm)"},
        ),
    ]
