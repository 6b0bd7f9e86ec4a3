"""Surprise and masking in any ordering of an RSVP sequence's pictures."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ...core.arguments import as_tuple
from ...core.errors import InputError
from ...core.labelled import LabelledArray, labelled
from ...core.notebook import Brief, counted
from ...core.positions import as_index
from ...stimuli.pictures.reading import blank_picture, fixation_picture
from ...stimuli.rsvp.timing import FIXATION_BEFORE_MS, FIXATION_FRAMES_AFTER, PAPER_PICTURE_MS
from ..features.frames import frame_blocks
from ..frame_statistics import STATISTICS, map_statistics
from ..maps.frame_maps import FrameMaps
from ..surprise_model import PRESETS, Beliefs, SurpriseSettings, block_inputs
from .appearance import APPEARANCE, appearance_of, colour_levels

Result = TypeVar("Result")

# How many frames the first fixation screen lasts.
FRAMES_BEFORE = round(FIXATION_BEFORE_MS / PAPER_PICTURE_MS)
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


@dataclass(frozen=True, eq=False)
class PictureFeatures:
    """All that the models need of a picture. None of it depends on order."""

    inputs: np.ndarray  # [own or neighbourhood mean, leaf x level pair, cell], with the background added
    variance: np.ndarray  # [y, x]
    appearance: np.ndarray  # luminance and contrast
    miniature: np.ndarray  # grey levels
    levels: np.ndarray  # as from `colour_levels`
    checksum: str = ""  # of its file, if it has one


def once_per_picture(compute: Callable[[PictureFeatures], Result]) -> Callable[[PictureFeatures], Result]:
    """Remember what a function gives for a picture, as long as that picture's features are in memory."""
    known: WeakKeyDictionary[PictureFeatures, Result] = WeakKeyDictionary()

    @wraps(compute)
    def remembering(picture: PictureFeatures) -> Result:
        found = known.get(picture)
        return known.setdefault(picture, compute(picture)) if found is None else found

    return remembering


class Sides(NamedTuple):
    """The combined surprise of the picture before the target, and of the one after it, each less the target's.

    A side is NaN where another target stands in the flanker's place.
    """

    forward: float
    backward: float

    @property
    def mean(self) -> float:
        """The target's masking: the mean of the sides that it has."""
        return statistics.fmean(self.known)

    @property
    def known(self) -> list[float]:
        """The sides that are not NaN."""
        return [side for side in self if not math.isnan(side)]


def picture_features(pixels: np.ndarray, settings: SurpriseSettings = PRESETS["rsvp"]) -> PictureFeatures:
    """Return the features of one uint8 RGB picture."""
    inputs, variance = block_inputs(settings, next(frame_blocks([(pixels, 0)], with_flicker=False)))
    return PictureFeatures(inputs[0], variance[0], *appearance_of(pixels), colour_levels(pixels))


@lru_cache(maxsize=8)
def _adapted(fixation: PictureFeatures, settings: SurpriseSettings) -> Beliefs:
    """Return beliefs that have watched the fixation screen. Its last frame, -1, is shown anew with each order."""
    beliefs = Beliefs(settings, fixation.variance.shape)
    beliefs.watch(
        fixation.inputs[None].copy(), np.zeros(FRAMES_BEFORE - 1, np.intp), np.zeros(FRAMES_BEFORE - 1, bool)
    )
    return beliefs


class Stream(Brief):
    """A sequence's pictures between fixation screens, as the model sees them. Get one from `load_stream`.

    Everything here counts from 0, unlike a sequence's `target_position`, which is refused as an index. An `order`
    lists the pictures' indices as shown. Frame 0 is the first picture and frame -1 the last of the fixation screen.
    Two more frames of that screen follow the last picture.

    With a `blank`, that screen follows every picture. The model learns from it, but frames count only the pictures.
    It takes one step for each picture and one for each blank, however long they last.

    `settings` must be those with which the pictures' features were computed.
    """

    def __init__(
        self,
        pictures: Sequence[PictureFeatures],
        fixation: PictureFeatures,
        settings: SurpriseSettings = PRESETS["rsvp"],
        *,
        blank: PictureFeatures | None = None,
    ) -> None:
        if any(picture.variance.shape != fixation.variance.shape for picture in pictures):
            raise InputError("the pictures of a sequence must all have one size.")
        self.pictures = tuple(pictures)
        self._fixation = fixation
        screens = [fixation] if blank is None else [fixation, blank]
        self._inputs = np.array([picture.inputs for picture in (*pictures, *screens)])
        self._has_blanks = blank is not None
        self._beliefs = _adapted(fixation, settings)

    @classmethod
    def from_pixels(
        cls,
        pictures: Sequence[np.ndarray],
        settings: SurpriseSettings = PRESETS["rsvp"],
        *,
        blanks: bool = False,
    ) -> "Stream":
        """Return the stream of uint8 RGB pictures of one size, with or without a grey screen after each."""
        features = [picture_features(pixels, settings) for pixels in pictures]
        size_px = pictures[0].shape[1::-1]
        blank = picture_features(blank_picture(*size_px), settings) if blanks else None
        return cls(features, picture_features(fixation_picture(*size_px), settings), settings, blank=blank)

    def __len__(self) -> int:
        return len(self.pictures)

    def _summary(self) -> str:
        return counted(len(self), "picture")

    @property
    def checksums(self) -> list[str]:
        """The checksums of the pictures' files."""
        return [picture.checksum for picture in self.pictures]

    @property
    def appearance(self) -> LabelledArray:
        """Each picture's luminance and RMS contrast, in grey levels from 0 to 255: [picture, property]."""
        values = np.array([picture.appearance for picture in self.pictures])
        return labelled(values, picture=range(len(self)), property=APPEARANCE)

    def shuffles(self, index: int | Sequence[int], count: int, *, seed: int) -> list[tuple[int, ...]]:
        """Return random orders that keep one picture in place, or several. They do not depend on the present order."""
        kept = [as_index(each, "index") for each in as_tuple(index)]
        places = [place for place in range(len(self)) if place not in kept]
        others, rng = sorted(places, key=self.checksums.__getitem__), np.random.default_rng(seed)
        orders = np.tile(range(len(self)), (count, 1))
        for order in orders:
            order[places] = rng.permutation(others)
        return list(map(tuple, orders.tolist()))

    def masking(
        self, order: Sequence[int] | np.ndarray, index: int | None = None, *, position: int | None = None
    ) -> float:
        """Return the flankers' mean combined surprise minus the target's: positive is hard.

        Give the target's `index`, from 0, or its `position`, from 1.
        """
        return self.sides(order, index, position=position).mean

    def sides(
        self, order: Sequence[int] | np.ndarray, index: int | None = None, *, position: int | None = None
    ) -> Sides:
        """Return `forward` and `backward` masking. Both are positive in an M, and both negative in a W."""
        if position is not None and index is None:
            index = position - 1
        elif position is not None or index is None:
            raise InputError("Give the target's index (from 0) or its position (from 1), and not both.")
        return self.sides_of_targets(order, [index])[0]

    def sides_of_targets(self, order: Sequence[int] | np.ndarray, indices: Sequence[int]) -> list[Sides]:
        """Return the `sides` of each of a sequence's `focus_indices`. At lag 1 only the outer flankers count."""
        if not all(0 <= as_index(index, "index") < len(order) for index in indices):
            raise InputError(
                f"The target is outside the sequence: indices run from 0 to {len(order) - 1}, "
                f"and positions from 1 to {len(order)}."
            )
        frames = sorted({index + lag for index in indices for lag in (-1, 0, 1)})
        combined = self._beliefs.combined(self._leaves(order, frames))
        totals = dict(zip(frames, combined.sum(axis=(1, 2), dtype=float).tolist(), strict=True))

        def side(index: int, flanker: int) -> float:
            return math.nan if flanker in indices else (totals[flanker] - totals[index]) / combined[0].size

        return [Sides(side(index, index - 1), side(index, index + 1)) for index in indices]

    def maps(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> FrameMaps:
        """Return each feature's maps, [frame, y, x], for frames `first` to `last`, inclusive."""
        return FrameMaps(self._beliefs.named(self._leaves(order, _frames(first, last))), first_frame=first)

    def statistics(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> LabelledArray:
        """Return the statistics of `maps`: [frame, feature, statistic]."""
        values = self.statistics_of_orders([order], first, last)[0]
        return labelled(values, frame=range(first, last + 1), feature=FEATURES, statistic=STATISTICS)

    def statistics_of_orders(
        self, orders: Sequence[Sequence[int] | np.ndarray], first: int, last: int
    ) -> np.ndarray:
        """Return the `statistics` of several orders, [order, frame, feature, statistic], faster than one by one."""
        maps = self._beliefs.named(
            np.concatenate([self._leaves(order, _frames(first, last)) for order in orders])
        )
        stacked = np.array([maps[name] for name in FEATURES])
        by_frame = stacked.reshape(len(FEATURES), len(orders), -1, *stacked.shape[2:]).swapaxes(0, 2)
        return map_statistics(by_frame).swapaxes(0, 1)

    def contrast_statistics(self, order: Sequence[int] | np.ndarray, first: int, last: int) -> LabelledArray:
        """Return the statistics of local variance, the paper's contrast baseline: [frame, statistic]."""
        pictures = (*self.pictures, self._fixation)
        variances = [
            pictures[index].variance for index in self._shown(order, _frames(first, last))[first + 1 :]
        ]
        return labelled(
            map_statistics(np.stack(variances)), frame=range(first, last + 1), statistic=STATISTICS
        )

    def _leaves(self, order: Sequence[int] | np.ndarray, frames: Sequence[int]) -> np.ndarray:
        """Return each leaf's surprise in some frames, which must be in order."""
        shown = self._shown(order, frames)
        is_scored = np.zeros(len(shown), bool)
        is_scored[[frame + 1 for frame in frames]] = True
        if self._has_blanks:
            after_pictures = range(2, min(len(order) + 2, len(shown)))
            shown, is_scored = (
                np.insert(shown, after_pictures, len(self) + 1),
                np.insert(is_scored, after_pictures, False),
            )
        return self._beliefs.imagine(self._inputs, shown, is_scored)

    def _shown(self, order: Sequence[int] | np.ndarray, frames: Sequence[int]) -> np.ndarray:
        """Return which picture each frame shows, from -1 to the last of `frames`; `len(self)` is the fixation screen.

        The kernel checks no bounds, so they are checked here.
        """
        indices, fixation = np.asarray(order).tolist(), len(self)
        if not indices or min(indices) < 0 or max(indices) >= fixation:
            raise InputError(f"an order must hold indices from 0 to {fixation - 1}, not {indices}.")
        n_frames = len(indices) + FIXATION_FRAMES_AFTER
        if frames[0] < -1 or frames[-1] >= n_frames:
            raise InputError(f"frames run from -1 to {n_frames - 1}; not {frames[0]} to {frames[-1]}.")
        return np.array([fixation, *indices, *[fixation] * FIXATION_FRAMES_AFTER][: frames[-1] + 2], np.intp)


def _frames(first: int, last: int) -> range:
    if as_index(first, "first") > as_index(last, "last"):
        raise InputError(f"frames run from the first to the last; not {first} to {last}.")
    return range(first, last + 1)
