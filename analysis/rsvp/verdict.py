"""What a re-test shows, in words that claim no more than its design and its intervals allow."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...stimuli.rsvp.sequences import RsvpSequence
from .contrasts import BETWEEN, CONFOUNDED, TOO_FEW, WITHIN, Contrasts
from .orderings import differ_in_order, meant_easier, order_caveats

SMALLEST_EFFECT = 0.05  # "no effect" means that the interval rules out a change in hit rate of this size

# What a comparison can find. The verdict leads with the first of these that any pair has.
BACKWARDS, EFFECT, CRITERION, UNDECIDED, NO_EFFECT, NOT_ORDER, UNTESTABLE = FINDINGS = (
    "effect, opposite to the aim",
    "effect",
    "perhaps only the criterion",
    "too few to tell",
    "no effect",
    "not orderings",
    "cannot be tested",
)


class Verdict(NamedTuple):
    """`contrasts` is the table of hits, with each pair's `finding`. Its `effect` is true only for one of order."""

    finding: str
    summary: str
    contrasts: pd.DataFrame


class _Pair(NamedTuple):
    """One row of each table of `Contrasts`, and what is known of the two conditions."""

    hits: Any
    false_alarms: Any
    d_prime: Any
    is_order: bool
    meant_easier: str | None

    @property
    def names(self) -> str:
        return f"{self.hits.first} minus {self.hits.second}"

    @property
    def easier_first(self) -> tuple[str, str]:
        return (
            (self.hits.first, self.hits.second)
            if self.hits.difference > 0
            else (self.hits.second, self.hits.first)
        )

    @property
    def finding(self) -> str:
        if not self.is_order:
            return NOT_ORDER
        if self.hits.design != WITHIN:
            return UNDECIDED if self.hits.design == TOO_FEW else UNTESTABLE
        if self.hits.effect:
            return BACKWARDS if self.meant_easier == self.easier_first[1] else EFFECT
        if self.hits.differs or self.false_alarms.differs:
            return CRITERION
        return NO_EFFECT if max(-self.hits.low, self.hits.high) <= SMALLEST_EFFECT else UNDECIDED


def retest_verdict(
    contrasts: Contrasts, targets: pd.DataFrame, sequences: Mapping[str, RsvpSequence]
) -> Verdict:
    """Judge each pair of conditions, and sum them up. `targets` are the usable trials with a target."""
    pairs = []
    for hits, false_alarms, d_prime in zip(*(table.itertuples() for table in contrasts), strict=True):
        names = str(hits.first), str(hits.second)
        is_order = not hits.targets or differ_in_order(targets, sequences, *names)
        pairs.append(_Pair(hits, false_alarms, d_prime, is_order, meant_easier(targets, *names)))
    findings = [pair.finding for pair in pairs]
    ranked = sorted(
        pairs, key=lambda pair: (FINDINGS.index(pair.finding), -np.nan_to_num(abs(pair.hits.difference)))
    )
    lead, sentences = ranked[0], [_sentence(ranked[0])]
    if lead.finding in (EFFECT, BACKWARDS):
        sentences += order_caveats(targets, sequences, *lead.easier_first)
    sentences += map(_aside, ranked[1:4])
    if len(ranked) > 4:
        sentences.append("The table has the other comparisons.")
    table = contrasts.hits.assign(
        effect=[finding in (EFFECT, BACKWARDS) for finding in findings],
        meant_easier=[pair.meant_easier for pair in pairs],
        finding=findings,
    )
    return Verdict(lead.finding, " ".join(sentences), table)


def _sentence(pair: _Pair) -> str:
    hits, finding = pair.hits, pair.finding
    measured = "" if np.isnan(hits.p) else f" In hits, {pair.names} is {_points(hits)}."
    if finding in (EFFECT, BACKWARDS):
        return _effect_sentence(pair)
    if finding == CRITERION:
        differing = {"hits": hits.differs, "false alarms": pair.false_alarms.differs}
        lead = " and ".join(name for name, differs in differing.items() if differs).capitalize()
        return (
            f"{lead} differ, but no effect of order is shown: that needs hits and d' to change together.{measured}"
            f"{_other_measures(pair)} Observers may only have been readier to say yes in one condition, which is a "
            "shift of criterion."
        )
    if finding == NO_EFFECT:
        return f"Order had no effect of {100 * SMALLEST_EFFECT:g} points or more.{measured}"
    if finding == UNDECIDED:
        return f"There are too few observers or targets to tell whether order matters.{measured}"
    if finding == NOT_ORDER:
        return (
            f"{hits.first} and {hits.second} do not differ just in the order of their pictures, so they say "
            f"nothing about order.{measured} Design: {hits.design}."
        )
    return f"This design cannot test the effect of order: {_obstacle(pair)}.{measured}"


def _effect_sentence(pair: _Pair) -> str:
    easier, harder = pair.easier_first
    lead = "Reordering worked backwards. " if pair.finding == BACKWARDS else ""
    aim = {None: "", easier: ", as intended", harder: f", although {harder} was meant to be the easier"}
    caveat = ""
    if np.isnan(pair.d_prime.p):
        caveat = f" A shift of criterion is not ruled out: d' cannot be tested, since {pair.d_prime.design}."
    return (
        f"{lead}Order changed the hit rate: {easier} was easier than {harder}{aim[pair.meant_easier]}. "
        f"In hits, {pair.names} is {_points(pair.hits)}.{_other_measures(pair)}{caveat}"
    )


def _aside(pair: _Pair) -> str:
    """Describe a further pair briefly."""
    finding, names = pair.finding, f"{pair.hits.first} against {pair.hits.second}"
    if finding in (EFFECT, BACKWARDS):
        against_aim = ", opposite to the aim" if finding == BACKWARDS else ""
        points = 100 * abs(pair.hits.difference)
        return f"For {names}: {pair.easier_first[0]} was easier by {points:.1f} points{against_aim}."
    reason = f", since {_obstacle(pair)}" if finding == UNTESTABLE else ""
    return f"For {names}: {finding}{reason}."


def _obstacle(pair: _Pair) -> str:
    obstacles = {
        BETWEEN: "different people saw these conditions, and the groups may simply differ",
        CONFOUNDED: "one condition always came after the other, so people may simply have learned",
    }
    return obstacles.get(pair.hits.design) or pair.hits.design


def _other_measures(pair: _Pair) -> str:
    text, d_prime = "", pair.d_prime
    if not np.isnan(pair.false_alarms.p):
        text += f" In false alarms it is {_points(pair.false_alarms)}."
    if not np.isnan(d_prime.p):
        text += f" In d' it is {d_prime.difference:+.2f} (95% interval {d_prime.low:+.2f} to {d_prime.high:+.2f})."
    return text


def _points(row: Any) -> str:
    test = f", corrected {p_text(row.p_holm)}" if row.design == WITHIN else ""
    return f"{100 * row.difference:+.1f} points (95% interval {100 * row.low:+.1f} to {100 * row.high:+.1f}{test})"


def p_text(p: float) -> str:
    """Return a p value as a paper would print it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
