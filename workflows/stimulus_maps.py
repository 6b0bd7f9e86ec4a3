"""Any stimulus's maps under any model, a block of frames at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice, tee
from typing import NamedTuple

import numpy as np

from ..modeling.frames import Maps, TimedFrame
from ..modeling.saliency_model import saliency_stream
from ..modeling.surprise_model import surprise_stream
from ..stimuli.stimulus import Stimulus, open_stimulus
from ..study import cache
from ..study.errors import InputError

__all__ = ["MapBlock", "Stimulus", "compute_maps", "default_preset", "open_stimulus", "stimulus_maps"]

MapStream = Callable[[Iterable[TimedFrame]], Iterator[Maps]]

_BLOCK_CELLS = 128 * 30 * 40


class MapBlock(NamedTuple):
    """Successive frames' onsets, and their maps by name: [frame, y, x]."""

    time_ms: np.ndarray
    maps: Maps


def default_preset(stimulus: Stimulus) -> str:
    """Return the surprise preset that suits a stimulus."""
    return "video" if stimulus.is_video else "rsvp"


def stimulus_maps(
    stimulus: Stimulus, model: str, *, workers: int | None = None, scheduler: str | None = None
) -> Iterator[MapBlock]:
    """Yield the maps of `saliency` or `surprise` for every frame, cached by content, in bounded memory.

    A repeat in an MTV clip has the maps of the frame that it repeats.
    """
    streams = {
        "saliency": saliency_stream,
        "surprise": partial(surprise_stream, preset=default_preset(stimulus)),
    }
    if model not in streams:
        raise InputError(f"model must be {' or '.join(streams)}, not {model!r}.")
    stream = partial(streams[model], workers=workers, scheduler=scheduler)
    seen = (stimulus.checksums, stimulus.model_size_px, stimulus.picture_ms, sorted(stimulus.repeats))
    return _cached(cache.cache_key("maps", model, seen), lambda: compute_maps(stimulus, [stream], workers))


def compute_maps(stimulus: Stimulus, streams: Sequence[MapStream], workers: int | None) -> Iterator[MapBlock]:
    """Run models side by side on one reading of a stimulus, with no cache."""
    onsets: deque[list[float]] = deque()  # for each frame given to the models: its time, then its repeats'

    def new_frames() -> Iterator[TimedFrame]:
        held = None
        for index, (pixels, time_ms) in enumerate(stimulus.frames(workers)):
            if index in stimulus.repeats and held:
                onsets[-1].append(time_ms)
                continue
            if held:
                yield held  # only now are all its repeats known
            held = pixels, time_ms
            onsets.append([time_ms])
        if held:
            yield held

    def rows() -> Iterator[tuple[float, Maps]]:
        copies = tee(new_frames(), len(streams))
        for parts in zip(*(stream(copy) for stream, copy in zip(streams, copies, strict=True)), strict=True):
            maps = {name: frames for part in parts for name, frames in part.items()}
            for frame in zip(*maps.values(), strict=True):
                row = dict(zip(maps, frame, strict=True))
                yield from ((time_ms, row) for time_ms in onsets.popleft())

    width_px, height_px = stimulus.model_size_px
    remaining, block_frames = rows(), max(1, _BLOCK_CELLS // (width_px // 16 * (height_px // 16)))
    while batch := list(islice(remaining, block_frames)):
        times_ms, frames = zip(*batch, strict=True)
        yield MapBlock(np.array(times_ms), {name: np.array([f[name] for f in frames]) for name in frames[0]})


def _cached(key: str, compute: Callable[[], Iterator[MapBlock]]) -> Iterator[MapBlock]:
    """Yield blocks from the cache, and from the first that it lacks, computed ones. An empty entry ends it."""
    for index in count():
        arrays = cache.load(f"{key}-{index}")
        if arrays is None:
            break
        if not arrays:
            return
        yield MapBlock(arrays.pop("time_ms"), arrays)
    for block in islice(compute(), index, None):
        cache.store(f"{key}-{index}", {"time_ms": block.time_ms, **block.maps})
        index += 1
        yield block
    cache.store(f"{key}-{index}", {})
