"""Simulated observers of RSVP streams: a probit model, as functions on arrays."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...core.errors import InputError

_USUAL_SOA_MS = 50
_DEEPEST_BLINK_MS, _BLINK_WIDTH = 250, 0.45  # of a bell curve over the logarithm of time


@dataclass(frozen=True)
class ObserverModel:
    """How simulated people answer. Effects and spreads are in units of d'.

    The defaults resemble the eight observers of Mundhenk, Einhäuser & Itti (2009) in hit rate and in the
    spread over people and sequences. The false alarm rate and the effect of masking are assumptions.

    Attributes
    ----------
    hit_rate, false_alarm_rate
        Averages over observers and sequences.
    observer_sd, target_sd
        The spread of observers' sensitivity, and of targets' difficulty apart from masking.
    masking_effect
        How much one standard deviation of masking lowers sensitivity. Zero: masking does not matter.
    rate_effect
        How much sensitivity rises each time that the time for a picture doubles. `hit_rate` is that at 50 ms.
    blink
        How much a target that was seen lowers sensitivity to a second one, 250 ms later. The blink is half as deep
        at 150 and at 425 ms.
    """

    hit_rate: float = 0.6
    false_alarm_rate: float = 0.08
    observer_sd: float = 0.3
    target_sd: float = 1.2
    masking_effect: float = 0.4
    rate_effect: float = 0
    blink: float = 0

    def __post_init__(self) -> None:
        if not (0 < self.hit_rate < 1 and 0 < self.false_alarm_rate < 1):
            raise InputError("The hit rate and the false alarm rate must lie between 0 and 1, such as 0.6.")
        effects = self.masking_effect, self.rate_effect, self.blink
        if not (
            0 <= self.observer_sd <= 10
            and 0 <= self.target_sd <= 10
            and all(abs(effect) <= 10 for effect in effects)
        ):
            raise InputError("Spreads must lie between 0 and 10, and effects between -10 and 10.")

    def yes_probability(
        self, present: np.ndarray, sensitivity_z: np.ndarray, difficulty_z: np.ndarray, masking_z: np.ndarray
    ) -> np.ndarray:
        """Return the chance of a yes. The arguments broadcast; those ending in `_z` are standard scores."""
        return ndtr(self.evidence(present, sensitivity_z, difficulty_z, masking_z))

    def evidence(
        self,
        present: np.ndarray,
        sensitivity_z: np.ndarray,
        difficulty_z: np.ndarray,
        masking_z: np.ndarray,
        soa_ms: np.ndarray | float = _USUAL_SOA_MS,
    ) -> np.ndarray:
        """Return the mean evidence for a target. Noise with an SD of 1 is added, and the answer is yes above 0."""
        spread = np.sqrt(1 + self.observer_sd**2 + self.target_sd**2 + self.masking_effect**2)
        evidence = (
            ndtri(self.hit_rate) * spread  # keeps the average hit rate whatever the spreads are
            + self.observer_sd * sensitivity_z
            - self.target_sd * difficulty_z
            - self.masking_effect * masking_z
            + self.rate_effect * np.log2(soa_ms / _USUAL_SOA_MS)
        )
        return np.where(present, evidence, ndtri(self.false_alarm_rate))

    def blink_depth(self, after_ms: float) -> float:
        """Return the evidence that a second target loses, when it comes this long after one that was seen."""
        return self.blink * math.exp(-((math.log(after_ms / _DEEPEST_BLINK_MS) / _BLINK_WIDTH) ** 2) / 2)
