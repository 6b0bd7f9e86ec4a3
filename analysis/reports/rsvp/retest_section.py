"""The report's section on the re-test."""

from typing import Any

import numpy as np
import pandas as pd

from ....core.arguments import argument
from ....modeling.rsvp.hit_rates import predicted_hit_rates
from ....modeling.rsvp.predictors.predictor import Predictor
from ...rsvp.contrasts import compare_conditions
from ...rsvp.data import RsvpData
from ...rsvp.retest import (
    LIMIT_CONDITIONS,
    comparable_trials,
    condition_table,
    ordered_conditions,
    promise_table,
    promised_trials,
)
from ...rsvp.verdict import retest_verdict
from ..report import Block, DataTable, Note, Plot, Section
from . import plots
from .parts import Part, ReportInputs, absent, column_formats

_TITLE = "Re-test"
_CONTRAST_COLUMNS = (
    "first",
    "second",
    "finding",
    "difference",
    "low",
    "high",
    "p_holm",
    "design",
    "observers",
    "df",
)
# Each table's caption, and the format of its differences.
_CONTRAST_TABLES = {
    "contrasts": (
        "Hits: first minus second, on the same targets and at equal earlier exposure, with 95% intervals. Only a "
        "comparison within observers can show an effect of order, and only if d' changes in the same direction.",
        "+.1%",
    ),
    "false_alarm_contrasts": ("False alarms: first minus second, with 95% intervals.", "+.1%"),
    "d_prime_contrasts": (
        "d' of the observers' mean rates: first minus second. Its p is one-sided, in the direction of hits.",
        "+.2f",
    ),
}


def _no_retest(reason: str) -> Part:
    section, numbers = absent(_TITLE, reason)
    return section, numbers | {"effect_found": False}


def retest_part(inputs: ReportInputs) -> Part:
    """Compare the conditions of usable trials, and check the hit rates that were promised."""
    trials = inputs.unheld_trials
    timing_problem = inputs.predictor and inputs.predictor.timing_problem(inputs.data.timings)
    if inputs.predictor:
        trials = _with_predictions(trials, inputs.data, inputs.predictor)
    targets = trials[trials["target_present"]]
    conditions, promised = ordered_conditions(targets), promised_trials(trials)
    if len(conditions) > LIMIT_CONDITIONS:
        return _no_retest(
            f"There are {len(conditions)} conditions; at most {LIMIT_CONDITIONS} can be compared."
        )
    if len(conditions) < 2 and promised.empty:
        return _no_retest(
            timing_problem
            or "There is nothing to compare yet. Reorder the set, and run its orderings together."
        )
    blocks: list[Block] = []
    numbers: dict[str, Any] = {}
    if len(conditions) > 1:
        contrasts, compared = compare_conditions(trials, conditions), comparable_trials(trials)
        verdict = retest_verdict(contrasts, targets, inputs.data.sequences)
        numbers |= {
            "effect_found": bool(verdict.contrasts["effect"].any()),
            "finding": verdict.finding,
            "summary": verdict.summary,
            "conditions": condition_table(compared),
            "contrasts": verdict.contrasts,
            "false_alarm_contrasts": contrasts.false_alarms,
            "d_prime_contrasts": contrasts.d_prime,
        }
        blocks += _comparison_blocks(numbers, compared[compared["target_present"]])
    if timing_problem:
        blocks.append(Note(timing_problem))
    if len(promised):
        numbers["promises"] = promises = promise_table(promised)
        figure = plots.promise_figure(promised, ordered_conditions(promised))
        formats = column_formats(".1%", "predicted", "observed")
        formats |= column_formats("+.1%", "error", "low", "high")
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
    return Section(_TITLE, blocks), numbers


def _comparison_blocks(numbers: dict[str, Any], targets: pd.DataFrame) -> list[Block]:
    rates = numbers["conditions"]
    percentages = column_formats(".1%", "hit_rate", "low", "high", "first_view_hit_rate", "false_alarm_rate")
    blocks: list[Block] = [
        numbers["summary"],
        Plot(
            "retest",
            plots.retest_figure(rates, targets),
            "Hit rates with 95% intervals; thin lines are observers.",
        ),
        DataTable(
            "conditions",
            rates,
            "Each condition. Where some observers saw several conditions, only they count. Intervals treat observers "
            "and targets as samples.",
            percentages,
            {"d_prime": "d'"},
        ),
    ]
    for name, (caption, difference) in _CONTRAST_TABLES.items():
        formats = column_formats(difference, "difference", "low", "high")
        formats |= {"p_holm": ".2g", "df": ".1f", "observers": ".0f"}
        blocks.append(
            DataTable(name, numbers[name], caption, formats, {"p_holm": "p (Holm)"}, _CONTRAST_COLUMNS)
        )
    return blocks


def _with_predictions(trials: pd.DataFrame, loaded: RsvpData, predictor: Predictor) -> pd.DataFrame:
    """Fill in a predicted hit rate for the trials whose set gave none.

    Sequences on which the predictor was trained get none, since they would not be a fair test of it.
    """
    unpromised = set(trials["sequence"][trials["hit_rate"].isna()]) - set(predictor.trained_on)
    sequences = [sequence for name, sequence in loaded.sequences.items() if name in unpromised]
    rates = predicted_hit_rates(sequences, predictor)["hit_rate"].set_axis([each.name for each in sequences])
    is_as_predicted = [
        name in rates.index and timing.match_in([loaded.sequences[name].timing]) is not None
        for name, timing in zip(trials["sequence"], loaded.timings[trials.index], strict=True)
    ]
    predicted = trials["sequence"].map(rates).where(np.array(is_as_predicted, bool))
    return trials.assign(hit_rate=trials["hit_rate"].fillna(predicted))
