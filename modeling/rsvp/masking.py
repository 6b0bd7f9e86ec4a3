"""Surprise and masking in any ordering of an RSVP sequence's pictures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ...stimuli.pictures.reading import fixation_picture
from ..features.frames import Maps, frame_blocks
from ..frame_statistics import map_statistics
from ..surprise_model import PRESETS, Observer, SurpriseSettings, block_inputs

FRAME_MS = 50
FRAMES_BEFORE = 10  # 500 ms of the fixation screen
FRAMES_AFTER = 2
FEATURES = (
    "combined",
    "intensity",
    "red_green",
    "blue_yellow",
    "orientation_0",
    "orientation_45",
    "orientation_90",
    "orientation_135",
)


class PictureFeatures(NamedTuple):
    """All that the model needs of a picture. None of it depends on order."""

    inputs: np.ndarray  # [own or neighbourhood mean, leaf x level pair, cell], with the background added
    variance: np.ndarray  # [y, x]


def picture_features(pixels: np.ndarray, settings: SurpriseSettings = PRESETS["rsvp"]) -> PictureFeatures:
    """Return the features of one uint8 RGB picture."""
    inputs, variance = block_inputs(settings, next(frame_blocks([(pixels, 0)], with_flicker=False)))
    return PictureFeatures(inputs[0], variance[0])


class Stream:
    """A sequence's pictures between fixation screens, as the model sees them.

    An `order` lists the pictures' indices as shown. Frames count from 0 at the first picture: frame -1 is
    the last of the fixation screen, and `FRAMES_AFTER` more of that screen follow the last picture.
    `settings` must be those with which the pictures' features were computed.
    """

    def __init__(
        self,
        pictures: Sequence[PictureFeatures],
        fixation: PictureFeatures,
        settings: SurpriseSettings = PRESETS["rsvp"],
    ) -> None:
        if any(picture.variance.shape != fixation.variance.shape for picture in pictures):
            raise InputError("the pictures of a sequence must all have one size.")
        self.pictures = tuple(pictures)
        self._fixation = fixation
        self._inputs = np.stack([picture.inputs for picture in (*pictures, fixation)])
        self._observer = Observer(settings, fixation.variance.shape)
        self._observer.watch(self._inputs, np.full(FRAMES_BEFORE - 1, len(pictures)), 0)

    @classmethod
    def from_pixels(
        cls, pictures: Sequence[np.ndarray], settings: SurpriseSettings = PRESETS["rsvp"]
    ) -> "Stream":
        """Return the stream of uint8 RGB pictures of one size."""
        features = [picture_features(pixels, settings) for pixels in pictures]
        return cls(
            features, picture_features(fixation_picture(*pictures[0].shape[1::-1]), settings), settings
        )

    def __len__(self) -> int:
        return len(self.pictures)

    def masking(self, order: Sequence[int] | np.ndarray, index: int) -> float:
        """Return the flankers' mean combined surprise minus that of frame `index`: positive is hard."""
        combined = self._observer.combined(self._leaves(order, index - 1, index + 1))
        before, target, after = combined.sum(axis=(1, 2), dtype=float).tolist()
        return ((before + after) / 2 - target) / combined[0].size

    def maps(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> Maps:
        """Return the maps of `FEATURES` for frames `first` to `last`, inclusive."""
        return self._observer.named(self._leaves(order, first, last))

    def statistics(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> np.ndarray:
        """Return the statistics of `maps`: [frame, feature, statistic]."""
        maps = self.maps(order, first, last)
        return map_statistics(np.stack([maps[name] for name in FEATURES], axis=1))

    def contrast_statistics(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> np.ndarray:
        """Return the statistics of local variance, the paper's contrast baseline: [frame, statistic]."""
        shown = (*self.pictures, self._fixation)
        return map_statistics(
            np.stack([shown[index].variance for index in self._shown(order, first, last)[first + 1 :]])
        )

    def _leaves(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> np.ndarray:
        return self._observer.imagine(self._inputs, self._shown(order, first, last), last - first + 1)

    def _shown(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> np.ndarray:
        """Return the indices of frames -1 to `last`. The kernel checks no bounds, so they are checked here."""
        indices, fixation = np.asarray(order).tolist(), len(self)
        if not indices or min(indices) < 0 or max(indices) >= fixation:
            raise InputError(f"an order must hold indices from 0 to {fixation - 1}, not {indices}.")
        if not -1 <= first <= last < len(indices) + FRAMES_AFTER:
            raise InputError(
                f"frames run from -1 to {len(indices) + FRAMES_AFTER - 1}; not {first} to {last}."
            )
        return np.array([fixation, *indices, *[fixation] * FRAMES_AFTER][: last + 2], np.intp)
