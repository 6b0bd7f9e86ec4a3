"""The 2009 paper's experiment with its network: a three-way split, and many runs of each variant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from ...study.errors import InputError
from ...study.parallel import parallel_map
from ...study.progress import track
from .binomial import Counts, evidence
from .inputs import network_inputs
from .network import HIDDEN_UNITS, Components, Layers, network_output, principal_components, train_network
from .scores import SUREST, held_out_scores, paper_gain
from .training import CONVINCING_RATIO, split_by_target

RUNS = 25

_SOURCES = {"surprise": ("surprise",), "contrast": ("contrast",), "combined": ("surprise", "contrast")}
_TRAINING, _TESTING, _VALIDATION = range(3)

Statistics = Sequence[Mapping[str, np.ndarray]]  # each sequence's `surprise` and `contrast`


@dataclass(frozen=True)
class Variant:
    """A network's inputs (surprise, contrast or combined), its layers, and whether it is told the target."""

    inputs: str = "surprise"
    layers: int = 3
    target_known: bool = True

    def __post_init__(self) -> None:
        if self.inputs not in _SOURCES or self.layers not in HIDDEN_UNITS:
            raise InputError(f"a network has 2 or 3 layers, and inputs from one of: {', '.join(_SOURCES)}.")

    @property
    def name(self) -> str:
        """How the variant is shown to people."""
        return f"{self.inputs}, {self.layers} layers, target {'known' if self.target_known else 'unknown'}"

    def matrix(self, statistics: Statistics, positions: Sequence[int]) -> np.ndarray:
        """Return the inputs, a sequence in each row."""
        rows = [
            network_inputs(
                [each[name] for name in _SOURCES[self.inputs]], position if self.target_known else None
            )
            for each, position in zip(statistics, positions, strict=True)
        ]
        if len(set(map(len, rows))) > 1:
            raise InputError("a network that is not told the target needs sequences of one length.")
        return np.array(rows)


# Those of the paper's Fig 9.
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
        return _clipped_output(self.layers, self.components(inputs))


@dataclass(frozen=True)
class NetworkTraining:
    """The run that did best on the testing third, and its predictions for the `rows` of the validation third."""

    network: Network
    has_skill: bool
    validation: dict[str, Any]
    rows: np.ndarray
    held_out: np.ndarray


def train_networks(
    statistics: Statistics,
    positions: Sequence[int],
    counts: Counts,
    targets: np.ndarray,
    kept: Variant,
    *,
    runs: int = RUNS,
    seed: int = 0,
    workers: int | None = None,
) -> NetworkTraining:
    """Train each of the paper's variants `runs` times from new random weights, and keep one of variant `kept`."""
    third = split_by_target(targets, 3, np.random.default_rng(seed))
    training, testing, rows = (third == part for part in (_TRAINING, _TESTING, _VALIDATION))
    rates, held_out = counts.hits / counts.trials, counts[rows]
    base_rate = np.full(rows.sum(), counts.hits[training].sum() / counts.trials[training].sum())

    def scored(predicted: np.ndarray) -> dict[str, Any]:
        return held_out_scores(predicted, base_rate, held_out.hits, held_out.trials)

    def train(variant: Variant) -> tuple[Network, np.ndarray, dict[str, Any]]:
        inputs = variant.matrix(statistics, positions)
        components = principal_components(inputs[training])
        reduced = components(inputs)
        data = [(reduced[part], rates[part]) for part in (training, testing)]

        def run(number: int) -> tuple[Layers, float]:
            return train_network(
                data[0], data[1], HIDDEN_UNITS[variant.layers], np.random.default_rng([seed, number])
            )

        results = list(track(parallel_map(run, range(runs), workers=workers), variant.name, runs))
        predictions = [_clipped_output(layers, reduced[rows]) for layers, _ in results]
        best = int(np.argmin([error for _, error in results]))
        shape = {"network": variant.name, "inputs": inputs.shape[1], "components": reduced.shape[1]}
        return (
            Network(variant, components, results[best][0]),
            predictions[best],
            shape | _over_runs(list(map(scored, predictions))),
        )

    trained = {variant: train(variant) for variant in dict.fromkeys((*VARIANTS, kept))}
    network, predicted, _ = trained[kept]
    validation = scored(predicted) | {"runs": runs, "networks": [summary for *_, summary in trained.values()]}
    gain = (
        evidence(logit(predicted), held_out)[0]
        - evidence(logit(base_rate.clip(SUREST, 1 - SUREST)), held_out)[0]
    )
    has_skill = (
        gain > math.log(CONVINCING_RATIO) and validation["log_loss"] < validation["base_rate_log_loss"]
    )
    return NetworkTraining(network, has_skill, validation, np.flatnonzero(rows), predicted)


def _clipped_output(layers: Layers, reduced: np.ndarray) -> np.ndarray:
    return network_output(layers, reduced).astype(float).clip(SUREST, 1 - SUREST)


def _over_runs(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Average the runs' scores. The margin is the paper's: 95% for the mean, over starting weights only."""
    scores = [run["paper_score"] for run in runs]
    score = float(np.mean(scores))
    return {
        "paper_score": score,
        "paper_score_margin": 1.96 * float(np.std(scores)) / math.sqrt(max(len(runs) - 1, 1)),
        "gain_over_bayes": paper_gain(score, runs[0]["naive_score"], runs[0]["bayes_score"]),
        "log_loss": float(np.mean([run["log_loss"] for run in runs])),
        "correlation": float(np.mean([run["correlation"] or 0 for run in runs])),
    }
