"""A picture's plain appearance: how bright it is, how much contrast it has, and its grey levels in miniature."""

from collections.abc import Sequence

import cv2
import numpy as np

# The mean of the grey levels, and their standard deviation (RMS contrast).
APPEARANCE = ("luminance", "contrast")
MINIATURE_PX = (32, 32)


def appearance_of(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the `APPEARANCE` of a uint8 RGB picture, and its miniature as one row of grey levels."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    miniature = cv2.resize(grey.astype(np.float32), MINIATURE_PX, interpolation=cv2.INTER_AREA)
    return np.ravel(cv2.meanStdDev(grey)), miniature.ravel()


def colour_levels(pixels: np.ndarray) -> np.ndarray:
    """Return the mean and standard deviation of (R + G + B) / 3, by which predictors describe a target."""
    return np.ravel(cv2.meanStdDev(cv2.transform(pixels.astype(np.uint16), np.ones((1, 3))))) / 3


def from_distractors(values: np.ndarray, foci: Sequence[int]) -> np.ndarray:
    """Return each picture's `values`, [picture, ...], less the distractors' mean. The pictures at `foci` get 0."""
    differences = values - np.delete(values, foci, axis=0).mean(axis=0)
    differences[list(foci)] = 0
    return differences


def distractor_scores(values: np.ndarray, foci: Sequence[int]) -> np.ndarray:
    """Return `from_distractors` in the distractors' standard deviations. Where they do not differ, it is 0."""
    spread = np.delete(values, foci, axis=0).std(axis=0)
    return from_distractors(values, foci) / np.where(spread > 1e-6, spread, np.inf)
