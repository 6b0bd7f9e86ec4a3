"""What else a reordering changed: contrast and luminance around the target, and whether they give its place away."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.notebook import Brief
from ...core.tables import plain
from .appearance import APPEARANCE, distractor_scores, from_distractors

PLACES = ("earlier pictures", "flanker before", "flanker after", "before the second", "after the second")

_NOTABLE_SD = 0.25
_REACH = 5  # the template covers this many pictures on either side of a place
_LEAST_SEQUENCES = 20  # to learn a template from


@dataclass(frozen=True, repr=False)
class Audit(Brief):
    """What a reordering changed besides surprise. A `ReorderedSet` has one.

    Attributes
    ----------
    table
        A row for each `property` (luminance, contrast) and `place` near the target. `before_sd` and `after_sd`
        say how far the pictures there lie from their sequence's distractors, on average, in the old and the new
        orders. The unit is the standard deviation over the set's pictures. Random orders give about 0.
    n_sequences
        How many sequences those averages are over, with a target or without.
    place_found_before, place_found_after
        The share of sequences in which the distractors' luminance and contrast alone point to the target's place.
        None in a set of fewer than 20 sequences.
    place_found_by_chance
        The same share for a guess.
    """

    table: pd.DataFrame
    n_sequences: int
    place_found_before: float | None
    place_found_after: float | None
    place_found_by_chance: float

    def record(self) -> dict[str, Any]:
        """Return the audit as a set's JSON record holds it."""
        return plain(asdict(self))

    def lines(self) -> list[str]:
        """Return the audit as text."""
        lines = ["What else changed, in SD from each sequence's distractors (old -> new order):"]
        for name, rows in self.table.groupby("property"):
            changes = (
                "{place} {before_sd:+.2f} -> {after_sd:+.2f}".format_map(row)
                for row in rows.to_dict("records")
            )
            lines.append(f"  {name}: {', '.join(changes)}")
        if self.place_found_after is None:
            lines.append(
                f"With under {_LEAST_SEQUENCES} sequences, it is not tested whether these give the target away."
            )
        else:
            chance = self.place_found_by_chance
            margin = 2 * math.sqrt(chance * (1 - chance) / self.n_sequences)
            lines.append(
                f"From these, the target's place can be guessed in {self.place_found_after:.0%} of the new orders "
                f"({self.place_found_before:.0%} of the old; chance {chance:.0%} +/- {margin:.0%})."
            )
        by_chance_sd = 3 / math.sqrt(self.n_sequences)  # random orders rarely go beyond three standard errors
        changed = sorted(
            set(self.table["property"][self.table["after_sd"].abs() > max(_NOTABLE_SD, by_chance_sd)])
        )
        if changed:
            lines.append(
                f"The new orders differ from random ones in {' and '.join(changed)}, so an effect need not "
                f"come from surprise. {argument('match', 'contrast,luminance')} balances both."
            )
        return lines

    def _summary(self) -> str:
        return "\n".join(self.lines())

    def _main_table(self) -> pd.DataFrame:
        return self.table


def audit_of(
    appearance: np.ndarray, orders: np.ndarray, foci: Sequence[Sequence[int]], keys: Sequence[Sequence[str]]
) -> Audit:
    """Audit new `orders`, [sequence, place]. `appearance` is [sequence, picture, property], in the old order.

    `foci` are each sequence's `focus_indices`, and `keys` identify the pictures.
    """
    distinct = np.unique(np.ravel(keys), return_index=True)[1]
    spread = appearance.reshape(-1, len(APPEARANCE))[distinct].std(axis=0)
    shown = {"before": appearance, "after": np.take_along_axis(appearance, orders[..., None], axis=1)}
    table = pd.concat(
        {
            f"{when}_sd": _near_target(values, foci).div(np.where(spread > 1e-6, spread, np.inf)).unstack()
            for when, values in shown.items()
        },
        axis=1,
    )
    # Observers can learn where targets occur. If that is always one place, they are compared with all places.
    firsts = [each[0] for each in foci]
    places = np.unique(firsts) if np.ptp(firsts) else np.arange(appearance.shape[1])
    before, after = (_place_found(values, foci, places) for values in shown.values())
    return Audit(table.dropna().reset_index(), len(foci), before, after, 1 / len(places))


def _near_target(appearance: np.ndarray, foci: Sequence[Sequence[int]]) -> pd.DataFrame:
    """Return the mean difference from the distractors, [place, property]; NaN for a place that no sequence has."""
    differences = np.array(
        [from_distractors(values, its_foci) for values, its_foci in zip(appearance, foci, strict=True)]
    )
    padded = np.array([(*each, np.nan)[:2] for each in foci])
    lags, second_lags = np.arange(appearance.shape[1]) - padded.T[..., None]
    means = []
    for is_near in (lags < -1, lags == -1, lags == 1, second_lags == -1, second_lags == 1):
        is_there = is_near & (lags != 0) & (second_lags != 0)
        counts = is_there.sum(axis=1, keepdims=True)
        sums = (differences * is_there[..., None]).sum(axis=1)
        means.append(pd.DataFrame(sums / np.where(counts, counts, np.nan)).mean().to_numpy())
    return pd.DataFrame(means, pd.Index(PLACES, name="place"), pd.Index(APPEARANCE, name="property"))


def _place_found(appearance: np.ndarray, foci: Sequence[Sequence[int]], places: np.ndarray) -> float | None:
    """Return the share of sequences in which a template fits best at the target's place.

    The template is the mean luminance and contrast around the targets of all the other sequences. The target's
    own are hidden, so only the order of the distractors can help.
    """
    if len(foci) < _LEAST_SEQUENCES:
        return None
    scores = np.array(
        [distractor_scores(values, its_foci) for values, its_foci in zip(appearance, foci, strict=True)]
    )
    padded = np.pad(scores, ((0, 0), (_REACH, _REACH), (0, 0)))
    around = np.lib.stride_tricks.sliding_window_view(
        padded, 2 * _REACH + 1, axis=1
    )  # [sequence, place, property, lag]
    firsts = np.array([each[0] for each in foci])
    at_target = around[np.arange(len(foci)), firsts]
    templates = at_target.sum(axis=0) - at_target
    fits = np.einsum("spkl,skl->sp", around[:, places], templates)
    return float(np.mean(places[fits.argmax(axis=1)] == firsts))
