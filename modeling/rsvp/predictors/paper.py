"""Training the 2009 paper's networks as it did: many runs of each variant, on a three-way split of the data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....core.progress import track
from ....core.workers import parallel_map
from .binomial import SUREST, Counts, evidence, hit_rate_log_odds
from .held_out import HELD_OUT_RATIO, Training, split_by_target
from .inputs import network_inputs
from .network import HIDDEN_UNITS, Components, Layers, network_output, principal_components, train_network
from .scores import held_out_scores, with_gain_intervals

RUNS = 25

_INPUT_STATISTICS = {
    "surprise": ("surprise",),
    "contrast": ("contrast",),
    "combined": ("surprise", "contrast"),
}
_TRAINING, _TESTING, _VALIDATION = range(3)

Statistics = Sequence[Mapping[str, np.ndarray]]  # each sequence's `surprise` and `contrast`


@dataclass(frozen=True)
class Variant:
    """A network's inputs (surprise, contrast or combined), its layers, and whether it is told the target."""

    inputs: str = "surprise"
    layers: int = 3
    target_known: bool = True

    def __post_init__(self) -> None:
        if self.inputs not in _INPUT_STATISTICS or self.layers not in HIDDEN_UNITS:
            raise InputError(
                f"a network has 2 or 3 layers, and inputs from one of: {', '.join(_INPUT_STATISTICS)}."
            )

    @property
    def name(self) -> str:
        """How the variant is shown to people."""
        return f"{self.inputs}, {self.layers} layers, target {'known' if self.target_known else 'unknown'}"

    def matrix(self, statistics: Statistics, positions: Sequence[int]) -> np.ndarray:
        """Return the inputs, a sequence in each row."""
        rows = [
            network_inputs(
                [each[name] for name in _INPUT_STATISTICS[self.inputs]],
                position if self.target_known else None,
            )
            for each, position in zip(statistics, positions, strict=True)
        ]
        if len(set(map(len, rows))) > 1:
            raise InputError("a network that is not told the target needs sequences of one length.")
        return np.array(rows)


# The variants that the paper compares in its Fig 9.
VARIANTS = (
    *(Variant(inputs, 3, target_known=False) for inputs in ("contrast", "combined", "surprise")),
    Variant("surprise", 2, target_known=False),
    Variant("surprise", 3, target_known=True),
)


@dataclass(frozen=True)
class Network:
    """A trained network."""

    variant: Variant
    components: Components
    layers: Layers

    def predict(self, statistics: Statistics, positions: Sequence[int]) -> np.ndarray:
        """Return hit rates."""
        inputs = self.variant.matrix(statistics, positions)
        if inputs.shape[1] != len(self.components.mean):
            raise InputError("this network was trained on sequences of another length. Train it on these.")
        return self.output(inputs)

    def output(self, inputs: np.ndarray) -> np.ndarray:
        """Return hit rates for rows of inputs: unrounded, and clipped."""
        return network_output(self.layers, self.components(inputs)).astype(float).clip(SUREST, 1 - SUREST)


def train_networks(
    statistics: Statistics,
    positions: Sequence[int],
    counts: Counts,
    kept: Variant,
    *,
    runs: int = RUNS,
    seed: int = 0,
) -> Training[Network]:
    """Train each of the paper's variants `runs` times, each time from new random weights.

    The data are split by target: a third each for training, for
    testing (which stops the training and picks the best run) and for validation. The model returned is the best
    run of the variant `kept`.
    """
    third = split_by_target(counts.target, 3, np.random.default_rng(seed))
    validated, learned = counts[third == _VALIDATION], counts[third == _TRAINING]
    base_rate = np.full(len(validated.hits), learned.hits.sum() / learned.trials.sum())
    scored = partial(held_out_scores, base_rate=base_rate, hits=validated.hits, trials=validated.trials)
    summaries, best = [], {}
    for variant in dict.fromkeys((*VARIANTS, kept)):
        inputs = variant.matrix(statistics, positions)
        networks = _runs(variant, inputs, counts.hits / counts.trials, third, runs, seed)
        predictions = [network.output(inputs[third == _VALIDATION]) for network in networks]
        best[variant] = networks[0], predictions[0]
        shape = dict(zip(("inputs", "components"), networks[0].components.axes.shape, strict=True))
        summaries.append({"network": variant.name} | shape | _over_runs(list(map(scored, predictions))))

    network, predicted = best[kept]
    validation = with_gain_intervals(scored(predicted), predicted, base_rate, validated, seed)
    validation |= {"runs": runs, "networks": summaries}
    with_network, without = (
        evidence(hit_rate_log_odds(each), validated)[0] for each in (predicted, base_rate)
    )
    has_skill = (
        with_network - without > math.log(HELD_OUT_RATIO)
        and validation["log_loss"] < validation["base_rate_log_loss"]
    )
    held_out = np.full(len(third), np.nan)
    held_out[third == _VALIDATION] = predicted
    return Training(network, network, has_skill, False, validation, held_out)


def _runs(
    variant: Variant,
    inputs: np.ndarray,
    hit_rates: np.ndarray,
    third: np.ndarray,
    runs: int,
    seed: int,
) -> list[Network]:
    """Return the trained networks of one variant, sorted by their error on the testing third."""
    components = principal_components(inputs[third == _TRAINING])
    training, testing = (
        (components(inputs[third == part]), hit_rates[third == part]) for part in (_TRAINING, _TESTING)
    )
    train = partial(train_network, training, testing, HIDDEN_UNITS[variant.layers])
    results = track(parallel_map(train, np.random.default_rng(seed).spawn(runs)), variant.name, runs)
    return [
        Network(variant, components, layers) for layers, _ in sorted(results, key=lambda result: result[1])
    ]


def _over_runs(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Average the runs' scores.

    As in the paper, the margin is the 95% interval of the mean over runs. It reflects only the random starting
    weights, not the sampling of sequences or observers.
    """
    scores = [run["paper_score"] for run in runs]
    score = float(np.mean(scores))
    return {
        "paper_score": score,
        "paper_score_margin": 1.96 * float(np.std(scores)) / math.sqrt(max(len(runs) - 1, 1)),
        "log_loss": float(np.mean([run["log_loss"] for run in runs])),
        "correlation": float(np.mean([run["correlation"] or 0 for run in runs])),
    }
