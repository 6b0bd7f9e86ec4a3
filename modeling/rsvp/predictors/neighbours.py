"""What a picture brings to a place beside the target, apart from surprise: its appearance, and its likeness to it."""

from collections.abc import Callable, Sequence

import numpy as np

from ...features.front_end import LEVEL_PAIRS
from ...surprise_model import PRESETS
from ..appearance import APPEARANCE, MINIATURE_PX
from ..masking import PictureFeatures, once_per_picture

NEIGHBOUR_LAGS = (-2, -1, 1, 2)
# Likeness is the correlation between two pictures' patterns of one of these kinds.
PATTERNS = (
    "pixels",
    "edges",
    "intensity maps",
    "colour maps",
    "fine orientation maps",
    "middle orientation maps",
    "coarse orientation maps",
)
NEIGHBOUR_INPUTS = (*(f"likeness in {name}" for name in PATTERNS), *APPEARANCE)

_FRONT_END = PRESETS["rsvp"].front_end
_CENTRE_LEVELS = np.array(LEVEL_PAIRS)[:, 0]


def neighbour_inputs(pictures: Sequence[PictureFeatures], focus: int) -> np.ndarray:
    """Return the `NEIGHBOUR_INPUTS` of each of a sequence's pictures: [picture, input]."""
    return np.array(list(map(_inputs_beside(pictures[focus]), pictures)))


@once_per_picture
def _inputs_beside(target: PictureFeatures) -> Callable[[PictureFeatures], np.ndarray]:
    """Return the function that describes a neighbour of this target. In a small pool, the same pairs recur."""
    patterns = _patterns(target)

    def inputs(picture: PictureFeatures) -> np.ndarray:
        likeness = [own @ its for own, its in zip(_patterns(picture), patterns, strict=True)]
        return np.array([*likeness, *picture.appearance], np.float32)

    return once_per_picture(inputs)


@once_per_picture
def _patterns(picture: PictureFeatures) -> list[np.ndarray]:
    """Return `PATTERNS`, each with mean 0 and length 1, so that products give correlations."""
    grey = picture.miniature.reshape(MINIATURE_PX)
    maps = picture.inputs[0].reshape(len(_FRONT_END.leaves), len(LEVEL_PAIRS), -1)
    intensity, colour, orientation = (maps[_FRONT_END.leaves_of(name)] for name in _FRONT_END.channels)
    # What counts is which orientation is the strongest in a cell. Edges already say where there is any.
    orientation = orientation - orientation.mean(axis=0)
    patterns = [
        grey,
        np.hypot(*np.gradient(grey)),
        *(each - each.mean(axis=-1, keepdims=True) for each in (intensity, colour)),
        *(orientation[:, level == _CENTRE_LEVELS] for level in np.unique(_CENTRE_LEVELS)),
    ]
    return [_unit(pattern.ravel()) for pattern in patterns]


def _unit(values: np.ndarray) -> np.ndarray:
    """Centre values and give them length 1. Values that differ only by rounding give zeros."""
    centred = values - values.mean()
    return centred / np.linalg.norm(centred) if centred.std() > 1e-3 else np.zeros_like(centred)
