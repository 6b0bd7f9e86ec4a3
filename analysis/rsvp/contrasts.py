"""Comparing every two conditions in hits, false alarms and d'.

The functions take usable trials, with `subject`, `source`, `condition`, `target_present`, `response`, `exposure`
and `visit`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .behaviour import z_rate
from .crossed import CONFIDENCE, Estimate, crossed_difference

WITHIN = "within observers"
BETWEEN = "between observers"
CONFOUNDED = "confounded with earlier exposure"
TOO_FEW = "too few observers or targets, or no variation"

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
        rows.append([{"first": first, "second": second} | _numbers(None) | each for each in measures])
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


def _on_shared_sources(trials: _Trials, first: str) -> _Trials:
    return trials[trials.in_both(trials.source, first)]


def _rate_contrast(trials: _Trials, first: str, *, within_sources: bool = True) -> dict[str, Any]:
    """Compare the rate of yes answers, by the strictest design that these trials allow."""
    saw_both = trials[trials.in_both(trials.subject, first)]
    designs = [
        (WITHIN, saw_both, [saw_both.subject, saw_both.exposure, saw_both.visit]),
        (CONFOUNDED, saw_both, [saw_both.subject]),
    ]
    if len(saw_both) < len(trials):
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
            return {"observers": len(np.unique(used.subject)), "design": design} | _numbers(found)
    return {"design": TOO_FEW}


def _false_alarm_contrast(blanks: _Trials, first: str) -> dict[str, Any]:
    """Compare orderings of the same sequences without a target or, if there are none, different sequences."""
    if len(np.unique(blanks.condition)) < 2:
        return {"design": "no trials without a target in both"}
    shared = _on_shared_sources(blanks, first)
    return (
        _rate_contrast(shared, first) if len(shared) else _rate_contrast(blanks, first, within_sources=False)
    )


def _d_prime_contrast(targets: _Trials, blanks: _Trials, first: str) -> dict[str, Any]:
    """Make a paired t test over observers. Their conditions are compared within sessions, where those mix them."""
    n_subjects, n_visits = (
        1 + max(getattr(each, name).max(initial=0) for each in (targets, blanks))
        for name in ("subject", "visit")
    )
    shape = n_subjects, n_visits, 2

    def counted(trials: _Trials) -> list[np.ndarray]:
        cells = np.ravel_multi_index(
            (trials.subject, trials.visit, (trials.condition != first).astype(int)), shape
        )
        return [
            np.bincount(cells, weights, np.prod(shape)).reshape(shape) for weights in (trials.response, None)
        ]

    by_session = np.array(
        [counted(targets), counted(blanks)]
    )  # [kind, yes or all, subject, visit, condition]
    for counts in (by_session, by_session.sum(axis=3, keepdims=True)):
        complete = counts[:, 1].min(axis=(0, 3)) > 0
        tested = complete.any(axis=1)
        if tested.sum() > 1:
            z_hits, z_false_alarms = z_rate(counts[:, 0], np.maximum(counts[:, 1], 1))
            changes = np.where(complete, (z_hits - z_false_alarms) @ [1, -1], 0)
            own = changes[tested].sum(axis=1) / complete[tested].sum(axis=1)
            found = Estimate(own.mean(), max(own.std(ddof=1) / np.sqrt(len(own)), 1e-12), len(own) - 1)
            return {"observers": len(own), "design": WITHIN} | _numbers(found)
    return {"design": "no trials without a target in both"}


def _numbers(found: Estimate | None) -> dict[str, float]:
    values = (found.value, *found.interval, found.se, found.df, found.p) if found else (np.nan,) * 6
    return dict(zip(("difference", "low", "high", "se", "df", "p"), values, strict=True))
