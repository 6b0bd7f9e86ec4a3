"""The report's section on the re-test."""

from typing import Any

import pandas as pd

from ....core.arguments import argument
from ....modeling.rsvp.hit_rates import predicted_hit_rates
from ....modeling.rsvp.predictors.predictor import Predictor
from ...rsvp.data import RsvpData
from ...rsvp.retest import (
    CONFOUNDED,
    LIMIT_CONDITIONS,
    condition_table,
    contrast_table,
    ordered_conditions,
    promise_table,
    promised_trials,
)
from ..report import Block, DataTable, Note, Plot, Section
from . import plots
from .parts import Part, ReportInputs, absent, column_formats, p_text


def retest_part(inputs: ReportInputs) -> Part:
    """Compare the conditions of usable trials, and check the hit rates that were promised."""
    trials = inputs.usable_trials
    if inputs.predictor:
        trials = _with_predictions(trials, inputs.data, inputs.predictor)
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
        f"(95% interval {100 * row['low']:+.1f} to {100 * row['high']:+.1f}, corrected {p_text(row['p_holm'])})."
    )


def _comparison_blocks(rates: pd.DataFrame, contrasts: pd.DataFrame, targets: pd.DataFrame) -> list[Block]:
    warning = "Some conditions always came after others: their difference may come from knowing the target."
    percentages = column_formats(".1%", "hit_rate", "low", "high", "first_view_hit_rate", "false_alarm_rate")
    blocks: list[Block] = []
    if (contrasts["design"] == CONFOUNDED).any():
        blocks.append(Note(warning))
    return [
        *blocks,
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
            column_formats("+.1%", "difference", "low", "high")
            | column_formats(".2g", "p", "p_holm")
            | {"df": ".1f"},
            {"p_holm": "p (Holm)"},
        ),
    ]


def _with_predictions(trials: pd.DataFrame, loaded: RsvpData, predictor: Predictor) -> pd.DataFrame:
    """Fill in a predicted hit rate for the trials whose set gave none.

    Sequences on which the predictor was trained get none, since they would not be a fair test of it.
    """
    unpromised = set(trials["sequence"][trials["hit_rate"].isna()]) - set(predictor.trained_on)
    sequences = [sequence for name, sequence in loaded.sequences.items() if name in unpromised]
    rates = predicted_hit_rates(sequences, predictor)["hit_rate"].set_axis([each.name for each in sequences])
    return trials.assign(hit_rate=trials["hit_rate"].fillna(trials["sequence"].map(rates)))
