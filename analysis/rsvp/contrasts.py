"""Comparing every two conditions in hits, false alarms and d'.

The functions take usable trials, with `subject`, `source`, `condition`, `target_present`, `response`, `exposure`,
`visit` and, if it is known, the `trial` number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .behaviour import z_rate
from .crossed import CONFIDENCE, Estimate, crossed_difference

WITHIN = "within observers"
BETWEEN = "between observers"
CONFOUNDED = "confounded with earlier exposure"
TOO_FEW = "too few observers or targets, or no variation"
NO_BLANKS = "a condition has only trials with a target"

_MOST_VIEWS = 3  # any more earlier views count as this many
_ALPHA = 1 - CONFIDENCE


class Contrasts(NamedTuple):
    """A table for each measure, with a row for each pair of conditions: `first` minus `second`.

    `p_holm` is corrected for all tests of hits and false alarms together. The test of d' only has to confirm that of
    hits, so it is one-sided, in their direction, and corrected over the pairs. `differs` is true where `p_holm` is
    below 0.05, the interval excludes 0, and the comparison is within observers. In `hits`, `effect` also needs d' to
    differ, if it can be tested. Otherwise a mere change in the readiness to say yes would count.
    """

    hits: pd.DataFrame
    false_alarms: pd.DataFrame
    d_prime: pd.DataFrame


def compare_conditions(trials: pd.DataFrame, conditions: Sequence[Any]) -> Contrasts:
    """Compare every two of these conditions."""
    coded, rows = _Trials.of(trials), []
    for first, second in combinations(conditions, 2):
        pair = coded[(coded.condition == first) | (coded.condition == second)]
        targets, blanks = _on_shared_sources(pair[pair.present], first), pair[~pair.present]
        hits = _rate_contrast(targets, first) if len(targets) else {"design": "no target was shown in both"}
        measures = (
            {"targets": len(np.unique(targets.source))} | hits,
            _false_alarm_contrast(blanks, first),
            _d_prime_contrast(targets, blanks, first)
            if hits["design"] == WITHIN
            else {"design": hits["design"]},
        )
        rows.append([{"first": first, "second": second} | numbers_of(None) | each for each in measures])
    hits, false_alarms, d_prime = zip(*rows, strict=True)
    for row, of_hits in zip(d_prime, hits, strict=True):
        row["p"] = row["p"] / 2 if row["difference"] * of_hits["difference"] > 0 else 1 - row["p"] / 2
    for family in (hits + false_alarms, d_prime):
        for row, corrected in zip(family, holm(np.array([row["p"] for row in family])), strict=True):
            excludes_zero = row["low"] > 0 or row["high"] < 0
            row |= {
                "p_holm": corrected,
                "differs": corrected < _ALPHA and excludes_zero and row["design"] == WITHIN,
            }
    for row, of_d_prime in zip(hits, d_prime, strict=True):
        row["effect"] = row["differs"] and (of_d_prime["differs"] or np.isnan(of_d_prime["p"]))
    return Contrasts(*map(pd.DataFrame, map(list, (hits, false_alarms, d_prime))))


def compare_levels(trials: pd.DataFrame, first: str) -> dict[str, Any]:
    """Compare the rate of yes answers in the condition `first` with that in the rest, which has other sequences."""
    found = (
        _rate_contrast(_Trials.of(trials), first, within_sources=False)
        if len(trials)
        else {"design": TOO_FEW}
    )
    return numbers_of(None) | found


def holm(p_values: np.ndarray) -> np.ndarray:
    """Return Holm's corrected p values. Tests that could not be made stay NaN, and do not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


@dataclass(frozen=True)
class _Trials:
    """Trials as arrays, which a power analysis can filter many times faster than a data frame."""

    subject: np.ndarray
    source: np.ndarray
    condition: np.ndarray
    present: np.ndarray
    response: np.ndarray
    exposure: np.ndarray
    visit: np.ndarray
    number: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "_Trials":
        return cls(
            subject=pd.factorize(trials["subject"])[0],
            source=pd.factorize(trials["source"])[0],
            condition=np.array(trials["condition"].tolist()),
            present=trials["target_present"].to_numpy(bool),
            response=trials["response"].to_numpy(bool),
            exposure=trials["exposure"].to_numpy().clip(max=_MOST_VIEWS),
            visit=trials["visit"].to_numpy(),
            number=trials["trial"].to_numpy(float) if "trial" in trials else np.full(len(trials), np.nan),
        )

    def __len__(self) -> int:
        return len(self.subject)

    def __getitem__(self, rows: np.ndarray) -> "_Trials":
        return _Trials(*(column[rows] for column in vars(self).values()))

    def in_both(self, labels: np.ndarray, first: str) -> np.ndarray:
        """Tell for each trial whether its label occurs both in the condition `first` and in the other."""
        return np.isin(
            labels, np.intersect1d(labels[self.condition == first], labels[self.condition != first])
        )


def _in_second_block(trials: _Trials, first: str) -> np.ndarray:
    """Tell which trials came only after all those of the other condition, in their session."""
    if np.isnan(trials.number).all():
        return np.zeros(len(trials), bool)
    sessions = np.unique([trials.subject, trials.visit], axis=1, return_inverse=True)[1].ravel()
    cells = 2 * sessions + (trials.condition == first)
    earliest, latest = np.full((2, 2 * sessions.max() + 2), np.nan)
    np.fmin.at(earliest, cells, trials.number)
    np.fmax.at(latest, cells, trials.number)
    return earliest[cells] > latest[cells ^ 1]


def _on_shared_sources(trials: _Trials, first: str) -> _Trials:
    return trials[trials.in_both(trials.source, first)]


def _rate_contrast(trials: _Trials, first: str, *, within_sources: bool = True) -> dict[str, Any]:
    """Compare the rate of yes answers, by the strictest design that these trials allow."""
    saw_both = trials[trials.in_both(trials.subject, first)]
    designs = [
        (
            WITHIN,
            saw_both,
            [saw_both.subject, saw_both.exposure, saw_both.visit, _in_second_block(saw_both, first)],
        ),
        (CONFOUNDED, saw_both, [saw_both.subject]),
    ]
    if len(saw_both) < len(trials) / 2:  # or the design is within observers, and merely has too few trials
        designs.append((BETWEEN, trials, [trials.exposure]))
    for design, used, controls in designs:
        if len(used) and (
            found := crossed_difference(
                used.response,
                used.condition == first,
                used.subject,
                used.source,
                controls,
                within_sources=within_sources,
            )
        ):
            return {"observers": len(np.unique(used.subject)), "design": design} | numbers_of(found)
    return {"design": TOO_FEW}


def _false_alarm_contrast(blanks: _Trials, first: str) -> dict[str, Any]:
    """Compare orderings of the same sequences without a target or, if there are none, different sequences."""
    if len(np.unique(blanks.condition)) < 2:
        return {"design": NO_BLANKS}
    shared = _on_shared_sources(blanks, first)
    return (
        _rate_contrast(shared, first) if len(shared) else _rate_contrast(blanks, first, within_sources=False)
    )


def _d_prime_contrast(targets: _Trials, blanks: _Trials, first: str) -> dict[str, Any]:
    """Compare d' of the observers' mean rates, with a standard error from leaving out each observer in turn.

    A d' for each observer would not do. Many make no false alarm, and any stand-in for that rate hides a shift of
    criterion.
    """
    weights, weighted_yes = _rates_by_observer(targets, blanks, first)
    count = len(weights)
    if count < 2:
        return {"design": NO_BLANKS}
    if not weighted_yes[:, 1].any():
        return {"design": "nobody made a false alarm"}

    def change(yes: np.ndarray, total: np.ndarray) -> np.ndarray:
        return (z_rate(yes, total) @ [1, -1]) @ [1, -1]

    all_yes, total = weighted_yes.sum(axis=0), weights.sum(axis=0)
    without_each = change(all_yes - weighted_yes, total - weights)
    # With few false alarms the observers may agree by luck, so the error is at least what their noise gives.
    z_scores = z_rate(all_yes, total)[1]
    noise = np.sum(ndtr(z_scores) * ndtr(-z_scores) / total[1] * 2 * np.pi * np.exp(z_scores**2))
    se = np.sqrt(max((count - 1) * without_each.var(), noise))
    return {"observers": count, "design": WITHIN} | numbers_of(
        Estimate(change(all_yes, total).item(), se, count - 1)
    )


def _rates_by_observer(targets: _Trials, blanks: _Trials, first: str) -> tuple[np.ndarray, np.ndarray]:
    """Return weights, and rates of yes times those weights: [observer, targets or blanks, condition].

    An observer has one weight in both conditions, about their number of trials, so that people who dropped out
    favour neither. Conditions are compared within sessions, unless each session had just one.
    """
    subjects, visits = (
        np.append(getattr(targets, name), getattr(blanks, name)) for name in ("subject", "visit")
    )
    kinds = np.repeat([0, 1], [len(targets), len(blanks)])
    is_second = np.append(targets.condition, blanks.condition) != first
    counts = np.zeros((2, subjects.max() + 1, visits.max() + 1, 2, 2))  # of yes answers, and of trials
    np.add.at(
        counts[0],
        (subjects, visits, kinds, is_second.astype(int)),
        np.append(targets.response, blanks.response),
    )
    np.add.at(counts[1], (subjects, visits, kinds, is_second.astype(int)), 1)
    if np.count_nonzero(counts[1].min(axis=(2, 3)).max(axis=1)) < 2:
        counts = counts.sum(axis=2, keepdims=True)
    yes, trials = counts[0], np.maximum(counts[1], 1)
    is_complete = counts[1].min(axis=(2, 3), keepdims=True) > 0
    weights = is_complete * 2 / (1 / trials).sum(axis=-1, keepdims=True)
    tested = weights.sum(axis=(1, 2, 3)) > 0
    return weights.sum(axis=1)[tested], (weights * yes / trials).sum(axis=1)[tested]


def numbers_of(found: Estimate | None) -> dict[str, float]:
    """Return an estimate as the cells of a table, which are NaN without one."""
    values = (found.value, *found.interval, found.se, found.df, found.p) if found else (np.nan,) * 6
    return dict(zip(("difference", "low", "high", "se", "df", "p"), values, strict=True))
