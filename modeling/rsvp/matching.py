"""Keeping contrast or luminance around the target as it is in random orders, over a whole set.

Some targets can only be masked by flankers of high contrast, so matching each sequence by itself would often miss
the goal. Other sequences make up for those instead: one order is chosen for each, so that the set is balanced.
"""

from collections.abc import Sequence

import numpy as np

from .appearance import APPEARANCE, distractor_scores

_LAGS = (-1, 1, -2, -3, -4, -5)  # the places that are balanced one by one, counted from the target
# What the search pays for a squared standard score at each of those places, in the units of a `Rating`.
_ODDNESS_COSTS = (0.2, 0.2, 0.1, 0.1, 0, 0)
# What an imbalance costs in each round of choosing. It starts low, so that the first sequences do not pay for all.
_IMBALANCE_COSTS = np.geomspace(0.3, 30, 12)


class Matcher:
    """Measures the pictures around each target, in any order of one sequence. `match` is some of `APPEARANCE`."""

    def __init__(self, appearance: np.ndarray, foci: Sequence[int], match: Sequence[str]) -> None:
        columns = [APPEARANCE.index(name) for name in match]
        self._scores, self._focus = distractor_scores(np.asarray(appearance)[:, columns], foci), foci[0]
        places = np.add.outer(foci, _LAGS)  # [target, lag]
        self._exists = (places >= 0) & (places < len(appearance)) & ~np.isin(places, foci)
        self._places = np.where(self._exists, places, foci[0])  # a target's own score is 0
        self._squares = (self._scores**2).sum(axis=1).tolist()
        self._costs = list(zip(self._places.ravel().tolist(), _ODDNESS_COSTS * len(foci), strict=True))

    def oddness(self, order: Sequence[int]) -> float:
        """Return a small cost for unusual pictures near the target, so that the search tries ordinary ones too."""
        return sum(cost * self._squares[order[place]] for place, cost in self._costs)

    def departures(self, orders: np.ndarray) -> np.ndarray:
        """Return [order, measure]. Each measure averages 0 over random orders.

        They are the standard score at each of `_LAGS`, the mean score of all pictures before the first flanker,
        and how far each flanker's squared score is from the usual. The last keeps the flankers' variety.
        """
        near = self._scores[orders[:, self._places]]  # [order, target, lag, property]
        n_earlier = max(self._focus - 1, 0)
        earlier = self._scores[orders[:, :n_earlier]].sum(axis=1) / max(n_earlier, 1)
        usual = self._exists[:, :2, None] * self._scores.any(axis=0)
        variety = (near[:, :, :2] ** 2 - usual) / 2
        return np.hstack([part.reshape(len(orders), -1) for part in (near, earlier, variety)]).astype(
            np.float32
        )


def balanced_choice(merits: Sequence[np.ndarray], departures: Sequence[np.ndarray]) -> list[int]:
    """Choose one order for each sequence, for high merit and for departures that cancel over the sequences.

    In each round, every sequence in turn takes the order that is best, given the choices of the others.
    """
    chosen = [int(merit.argmax()) for merit in merits]
    total = np.sum([own[choice] for own, choice in zip(departures, chosen, strict=True)], axis=0, dtype=float)
    for cost in _IMBALANCE_COSTS:
        for index, (merit, own) in enumerate(zip(merits, departures, strict=True)):
            totals = total - own[chosen[index]] + own
            chosen[index] = int((merit - cost * (totals**2).sum(axis=1) / len(merits)).argmax())
            total = totals[chosen[index]]
    return chosen
