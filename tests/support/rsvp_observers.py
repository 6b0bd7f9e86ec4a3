"""Simulated observers of kinds that the predictor was not designed around, and small sets to show them."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from surpriselab.modeling.frame_statistics import STATISTICS
from surpriselab.modeling.rsvp.masking import FEATURES
from surpriselab.modeling.rsvp.statistics import sequence_statistics
from surpriselab.stimuli.pictures.reading import read_picture


def _masking(course):
    return (course[:, 4] + course[:, 6]) / 2 - course[:, 5]


@cache
def cues(sequences):
    """Return what drives the observers, for a tuple of sequences that have a target."""
    around = np.array(
        [
            each["surprise"][sequence.target_position - 6 : sequence.target_position + 5]
            for sequence, each in zip(sequences, sequence_statistics(sequences), strict=True)
        ]
    )
    mean = dict(zip(FEATURES, np.moveaxis(around[..., STATISTICS.index("mean")], 2, 0), strict=True))
    targets = (read_picture(each.pictures[each.target_position - 1]) for each in sequences)
    values = {
        "masking": _masking(mean["combined"]),
        "vertical": _masking(mean["orientation_90"]),
        "colour": np.log(mean["red_green"][:, 6] / mean["red_green"][:, 5]),
        "earlier": mean["combined"][:, 1:3].max(axis=1),
        "peak": around[:, 5, FEATURES.index("orientation_45"), STATISTICS.index("std")],
        "contrast": [np.log((pixels @ [0.3, 0.59, 0.11]).std()) for pixels in targets],
    }
    return pd.DataFrame(values, [each.name for each in sequences])


# Each kind's log odds of a hit, from the cues as standard scores.
KINDS = {
    "single feature": lambda z: -1.3 * z["vertical"],
    "saturating": lambda z: -2 * np.tanh(1.5 * z["masking"]),
    "interacting": lambda z: (
        0.8 - 3 * expit(2 * z["colour"]) * expit(-2 * z["peak"]) - 0.7 * z["masking"].clip(lower=0)
    ),
    "blink": lambda z: -1.2 * z["earlier"],
    "contrast only": lambda z: 1.5 * z["contrast"],
    "blind": lambda z: 0 * z["masking"],
}


class Population:
    """Observers of one kind. Each target has a difficulty of its own, which holds in every ordering."""

    def __init__(self, kind, originals, *, target_sd=0.8, seed=0):
        self._log_odds, self._rng = KINDS[kind], np.random.default_rng(seed)
        reference = cues(tuple(originals))
        self._mean, self._spread = reference.mean(), reference.std()
        self._difficulty = {each.source: self._rng.normal(0, target_sd) for each in originals}

    def chances(self, sequences, observers=8):
        """Return [sequence, observer] chances of a hit."""
        log_odds = self._log_odds((cues(tuple(sequences)) - self._mean) / self._spread).to_numpy()
        log_odds = 0.4 + log_odds - [self._difficulty[each.source] for each in sequences]
        return expit(log_odds[:, None] + np.linspace(-0.6, 0.6, observers))

    def responses(self, sequences, observers=8):
        """Return a table in which each observer answers each sequence."""
        hits = self._rng.random((len(sequences), observers)) < self.chances(sequences, observers)
        table = pd.DataFrame(hits, pd.Index([each.name for each in sequences], name="sequence"))
        return (
            table.reset_index()
            .melt("sequence", var_name="subject", value_name="response")
            .assign(simulated=True)
        )
