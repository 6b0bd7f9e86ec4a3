"""Simulated observers of RSVP streams: a probit model, as functions on arrays."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...core.errors import InputError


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
    """

    hit_rate: float = 0.6
    false_alarm_rate: float = 0.08
    observer_sd: float = 0.3
    target_sd: float = 1.2
    masking_effect: float = 0.4

    def __post_init__(self) -> None:
        if not (0 < self.hit_rate < 1 and 0 < self.false_alarm_rate < 1):
            raise InputError("The hit rate and the false alarm rate must lie between 0 and 1, such as 0.6.")
        if not (0 <= self.observer_sd <= 10 and 0 <= self.target_sd <= 10 and abs(self.masking_effect) <= 10):
            raise InputError("Spreads must lie between 0 and 10, and the masking effect between -10 and 10.")

    def yes_probability(
        self, present: np.ndarray, sensitivity_z: np.ndarray, difficulty_z: np.ndarray, masking_z: np.ndarray
    ) -> np.ndarray:
        """Return the chance of a yes. The arguments broadcast; those ending in `_z` are standard scores."""
        spread = np.sqrt(1 + self.observer_sd**2 + self.target_sd**2 + self.masking_effect**2)
        evidence = (
            ndtri(self.hit_rate) * spread  # keeps the average hit rate whatever the spreads are
            + self.observer_sd * sensitivity_z
            - self.target_sd * difficulty_z
            - self.masking_effect * masking_z
        )
        return np.where(present, ndtr(evidence), self.false_alarm_rate)
