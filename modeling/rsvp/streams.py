"""From a set's sequences to the model's streams, with the work shared, cached and run in parallel."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import cachetools
import numpy as np

from ...core import cache
from ...core.cache import Arrays
from ...core.errors import InputError
from ...core.progress import track
from ...core.snapshot import Snapshot, current_checksum
from ...core.workers import cluster_map
from ...stimuli.pictures.reading import (
    CELL_PX,
    MAX_WIDTH_PX,
    Size,
    blank_picture,
    fitted,
    fixation_picture,
    limited_size,
    picture_size,
    read_picture,
)
from ...stimuli.rsvp.sequences import RsvpSequence
from ..surprise_model import PRESETS, SurpriseSettings
from .appearance import colour_levels
from .masking import PictureFeatures, Stream, picture_features

_FEATURES_IN_MEMORY_BYTES = 500 * 10**6


@dataclass(frozen=True)
class SequenceResults:
    """One result for each sequence, and how many of them an earlier run had left in the cache."""

    results: list[Arrays]
    n_resumed: int

    def stacked(self, name: str) -> np.ndarray:
        """Return one array of every result, along a new first axis."""
        return np.array([result[name] for result in self.results])


def picture_keys(sequences: Sequence[RsvpSequence]) -> list[tuple[str, ...]]:
    """Return the checksums of each sequence's pictures, in order."""
    keys = {
        path: current_checksum(path)
        for path in {path for sequence in sequences for path in sequence.pictures}
    }
    return [tuple(keys[path] for path in sequence.pictures) for sequence in sequences]


def load_stream(sequence: RsvpSequence, settings: SurpriseSettings = PRESETS["rsvp"]) -> Stream:
    """Return a sequence as the model sees it, ready to be tried in any order.

    Parameters
    ----------
    sequence
        One sequence of a set.
    settings
        The surprise model's settings.

    Returns
    -------
    Stream

    Examples
    --------
    >>> from surpriselab import modeling, stimuli
    >>> sequence = stimuli.read_set("hard.csv")[0]
    >>> stream = modeling.load_stream(sequence)
    >>> stream.masking(range(20), position=sequence.target_position) > 0
    True
    >>> stream.statistics(range(20), 0, 19)
    <LabelledArray [frame: 20, feature: 8, statistic: 7] of float64>
    """
    if not isinstance(sequence, RsvpSequence):
        raise InputError("load_stream takes one sequence of a set, such as read_set(path)[0].")
    return _stream(sequence, picture_keys([sequence])[0], settings)


def _stream(sequence: RsvpSequence, checksums: Sequence[str], settings: SurpriseSettings) -> Stream:
    loaded = [_load_picture(*picture, settings) for picture in zip(sequence.pictures, checksums, strict=True)]
    size = loaded[0][0]
    for path, (other, _) in zip(sequence.pictures, loaded, strict=True):
        if other != size:
            raise InputError(
                f"{path}: is {other[0]}x{other[1]} px, but sequence {sequence.name!r} starts with "
                f"{size[0]}x{size[1]}. Give its pictures one size, as `rsvp make` does."
            )
    fixation = _screen(fixation_picture, size, settings)
    blank = _screen(blank_picture, size, settings) if sequence.blank_ms else None
    return Stream([features for _, features in loaded], fixation, settings, blank=blank)


def map_streams(
    work: Callable[[RsvpSequence, Stream], Arrays],
    sequences: Sequence[RsvpSequence],
    label: str,
    key: object,
    *,
    settings: SurpriseSettings = PRESETS["rsvp"],
) -> SequenceResults:
    """Run `work(sequence, stream)` on each sequence. Each result is cached, so an interrupted run can resume.

    `key` must identify everything that the result depends on, apart from the model's settings, the pictures,
    their timing, and the positions of targets and decoys. If nothing can, it is None, and nothing is cached. `label`
    names the progress bar. `work` must take the pictures from the stream, which matches their checksums.
    """
    snapshot = Snapshot({path for sequence in sequences for path in sequence.pictures})
    jobs = list(zip(sequences, picture_keys(sequences), strict=True))
    if key is None:
        computed = cluster_map(partial(_work_on, work, settings), jobs)
        uncached = list(track(computed, label, len(jobs)))
        snapshot.check()
        return SequenceResults(uncached, 0)
    common = cache.cache_key(key, settings)
    keys = [cache.cache_key(common, checksums, *_design_of(sequence)) for sequence, checksums in jobs]
    results = {key: arrays for key in set(keys) if (arrays := cache.load(key)) is not None}
    n_resumed = sum(key in results for key in keys)
    missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in results}
    computed = cluster_map(partial(_work_on, work, settings), missing.values())
    for arrays, result_key in zip(track(computed, label, len(missing)), missing, strict=True):
        cache.store(result_key, arrays)
        results[result_key] = arrays
    snapshot.check()
    return SequenceResults([results[key] for key in keys], n_resumed)


def _design_of(sequence: RsvpSequence) -> tuple[object, ...]:
    return (
        sequence.target_position,
        sequence.decoy_position,
        sequence.second_focus_position,
        *map(float, sequence.timing),
    )


def _work_on(
    work: Callable[[RsvpSequence, Stream], Arrays],
    settings: SurpriseSettings,
    job: tuple[RsvpSequence, tuple[str, ...]],
) -> Arrays:
    sequence, checksums = job
    return work(sequence, _stream(sequence, checksums, settings))


@lru_cache(maxsize=8)
def _screen(
    draw: Callable[[int, int], np.ndarray], size: Size, settings: SurpriseSettings
) -> PictureFeatures:
    return picture_features(fitted(draw(*size), limited_size(size, MAX_WIDTH_PX)), settings)


@cachetools.cached(
    cachetools.LRUCache(_FEATURES_IN_MEMORY_BYTES, lambda loaded: loaded[1].inputs.nbytes),
    key=lambda path, checksum, settings: (checksum, settings),
    lock=threading.Lock(),
)
def _load_picture(path: Path, checksum: str, settings: SurpriseSettings) -> tuple[Size, PictureFeatures]:
    def compute() -> Arrays:
        size = picture_size(path)
        seen_px = limited_size(size, MAX_WIDTH_PX)
        if min(seen_px) < CELL_PX:
            raise InputError(f"{path}: too small to model. Pictures need at least {CELL_PX} px a side.")
        arrays = vars(picture_features(read_picture(path, seen_px), settings)) | {"size": np.array(size)}
        if seen_px != size:
            arrays["levels"] = colour_levels(read_picture(path))
        del arrays["checksum"]
        return arrays

    snapshot = Snapshot([path], [checksum])
    arrays = cache.cached(compute, [path], "RSVP features", settings)
    snapshot.check()
    return tuple(arrays.pop("size").tolist()), PictureFeatures(**arrays, checksum=checksum)
