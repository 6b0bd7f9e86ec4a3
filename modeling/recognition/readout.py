"""How easily people see the animal in a flashed picture, and whether there is one: read out of ResNet-50."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ...core.results import read_record
from .network import ResNet

READOUT_KIND = "recognition readout"
READOUT_PATH = Path(__file__).with_name("readout.json")

# The network sees each picture at two sizes (views), each with the area of a square of this side. They are
# small because a brief flash gives people little detail too.
VIEWS_PX = (96, 128)

_ANIMAL_CLASSES = 398  # ImageNet lists its animals first
_SIDE_STEP_PX = 16
_WIDEST_RATIO = 3


@dataclass(frozen=True)
class Readout:
    """Linear weights on `picture_features`, [feature, 2]: for recognisability, and for the log odds of an animal."""

    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Return [picture, 2]: recognisability, and the probability of an animal."""
        ease, log_odds = (features @ self.weights + self.intercepts).T
        return np.column_stack([ease, (1 + np.tanh(log_odds / 2)) / 2])


@cache
def shipped_readout() -> Readout:
    """Return the weights that were fitted to the data of Delorme, Poncet & Fabre-Thorpe (2018)."""
    record = read_record(READOUT_PATH, READOUT_KIND)
    return Readout(np.array(record["weights"]).T * record["weight_unit"], np.array(record["intercepts"]))


def picture_features(network: ResNet, pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Describe uint8 RGB pictures of any sizes: [picture, feature], the features of each view in turn.

    A view gives the peaks of the third stage, the means of the fourth, and ImageNet's log odds of an animal.
    """
    features: list[list[np.ndarray]] = [[] for _ in pictures]
    for side_px in VIEWS_PX:
        alike = defaultdict(list)
        for index, pixels in enumerate(pictures):
            alike[_view_size(pixels, side_px)].append(index)
        for size, indices in alike.items():
            views = [
                Image.fromarray(pictures[index]).resize(size, Image.Resampling.BICUBIC) for index in indices
            ]
            for index, row in zip(indices, _view_features(network, np.array(views)), strict=True):
                features[index].append(row)
    return np.array([np.concatenate(rows) for rows in features])


def _view_size(pixels: np.ndarray, side_px: int) -> tuple[int, int]:
    stretch = np.clip(pixels.shape[1] / pixels.shape[0], 1 / _WIDEST_RATIO, _WIDEST_RATIO) ** 0.5
    width, height = (
        _SIDE_STEP_PX * round(side_px * factor / _SIDE_STEP_PX) for factor in (stretch, 1 / stretch)
    )
    return width, height


def _view_features(network: ResNet, views: np.ndarray) -> np.ndarray:
    *_, third, fourth = network.stages(views)
    means = fourth.mean(axis=(1, 2))
    animals, others = np.hsplit(network.class_scores(means), [_ANIMAL_CLASSES])
    log_odds = np.logaddexp.reduce(animals, axis=1) - np.logaddexp.reduce(others, axis=1)
    return np.column_stack([third.max(axis=(1, 2)), means, log_odds])
