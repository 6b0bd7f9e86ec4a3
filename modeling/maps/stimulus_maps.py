"""Any stimulus's maps under any model, a block of frames at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice, tee
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core import cache
from ...core.errors import InputError
from ...core.snapshot import Snapshot
from ...stimuli.pictures.reading import CELL_PX
from ...stimuli.stimulus import Stimulus, open_stimulus
from ..features.frames import Maps, TimedFrame
from ..learned.cues import Memory
from ..learned.model import GazeModel, load_gaze_model
from ..learned.scene import scene_stream
from ..saliency_model import saliency_stream
from ..surprise_model import PRESETS, surprise_stream

# A model that turns timed frames into blocks of maps, such as `saliency_stream`.
MapFunction = Callable[[Iterable[TimedFrame]], Iterator[Maps]]

# "video" is the surprise preset. Where it and saliency both have a channel of one name, saliency's is kept.
LEARNED_INPUTS = ("video", "saliency", "scene")

_BLOCK_CELLS, _BLOCK_FRAMES = 128 * 30 * 40, 512  # a block holds at most this many cells and frames


class MapBlock(NamedTuple):
    """Successive frames' onsets, and their maps by name: [frame, y, x]."""

    time_ms: np.ndarray
    maps: Maps


def default_preset(stimulus: Stimulus) -> str:
    """Return the surprise preset that suits a stimulus."""
    return "video" if stimulus.is_video else "rsvp"


def stimulus_maps(stimulus: Stimulus, model: str | GazeModel) -> Iterator[MapBlock]:
    """Yield a model's maps for every frame, cached by content, in bounded memory.

    `model` is `saliency`, `surprise`, `learned` (the shipped weights) or a `GazeModel`. Every model gives
    blocks of the same frames. A repeat in an MTV clip counts as part of the frame that it repeats.
    """
    model = load_gaze_model() if model == "learned" else model
    if isinstance(model, GazeModel):
        blocks = with_learned(stimulus, learned_inputs(stimulus), model)
        computed = (MapBlock(block.time_ms, maps) for block, maps in blocks)
        return _cached(computed, stimulus, "learned", model.weights.tolist())
    if model not in ("saliency", "surprise"):
        raise InputError(f"model must be saliency, surprise or learned, not {model!r}.")
    return cached_maps(stimulus, default_preset(stimulus) if model == "surprise" else model)


def map_function(name: str) -> MapFunction:
    """Return the function from frames to maps for `saliency`, `scene` or a surprise preset."""
    if name == "saliency":
        return saliency_stream
    if name == "scene":
        return scene_stream
    return partial(surprise_stream, preset=name)


def cached_maps(stimulus: Stimulus, name: str) -> Iterator[MapBlock]:
    """Yield the blocks of one `map_function` through the cache."""
    return cached_blocks(stimulus, name, map_function(name))


def cached_blocks(stimulus: Stimulus, name: str, stream: MapFunction) -> Iterator[MapBlock]:
    """Yield the blocks of any model through the cache. `name` keeps its entries apart from other models'."""
    return _cached(compute_maps(stimulus, [stream]), stimulus, name, PRESETS.get(name))


def viewing_settings(stimulus: Stimulus) -> object:
    """Return all that decides what the models see, besides the content of the stimulus's files."""
    return stimulus.model_size_px, stimulus.picture_ms, sorted(stimulus.repeats)


def learned_inputs(stimulus: Stimulus) -> Iterator[MapBlock]:
    """Yield the maps that the learned model combines. Saliency and surprise come from their usual cache entries."""
    for blocks in zip(*(cached_maps(stimulus, name) for name in LEARNED_INPUTS), strict=True):
        yield MapBlock(blocks[0].time_ms, _merged(block.maps for block in blocks))


def with_learned(
    stimulus: Stimulus, inputs: Iterable[MapBlock], model: GazeModel
) -> Iterator[tuple[MapBlock, Maps]]:
    """Yield each block of inputs with its learned maps."""
    memory = Memory(still=stimulus.is_still)
    return ((block, model.maps(memory.recall(*block).terms())) for block in inputs)


def _merged(parts: Iterable[Maps]) -> Maps:
    return {name: values for part in parts for name, values in part.items()}


def compute_maps(stimulus: Stimulus, streams: Sequence[MapFunction]) -> Iterator[MapBlock]:
    """Run models side by side on one reading of a stimulus, with no cache."""
    onsets: deque[list[float]] = deque()  # for each frame given to the models: its time, then its repeats'

    def new_frames() -> Iterator[TimedFrame]:
        held = None
        for index, (pixels, time_ms) in enumerate(stimulus.frames()):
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
        # `tee` keeps dozens of frames in memory, so it is used only for several models.
        copies = tee(new_frames(), len(streams)) if len(streams) > 1 else [new_frames()]
        outputs = (_frame_by_frame(stream(copy)) for stream, copy in zip(streams, copies, strict=True))
        for row in map(_merged, zip(*outputs, strict=True)):
            yield from ((time_ms, row) for time_ms in onsets.popleft())

    width_px, height_px = stimulus.model_size_px
    block_frames = int(
        np.clip(_BLOCK_CELLS // (width_px // CELL_PX * (height_px // CELL_PX)), 1, _BLOCK_FRAMES)
    )
    remaining = rows()
    while batch := list(islice(remaining, block_frames)):
        times_ms, frames = zip(*batch, strict=True)
        yield MapBlock(np.array(times_ms), {name: np.array([f[name] for f in frames]) for name in frames[0]})


def _frame_by_frame(blocks: Iterable[Maps]) -> Iterator[Maps]:
    for block in blocks:
        for frame in zip(*block.values(), strict=True):
            yield dict(zip(block, frame, strict=True))


def _cached(computed: Iterator[MapBlock], stimulus: Stimulus, *settings: object) -> Iterator[MapBlock]:
    """Yield the blocks that the cache has, then compute and store the rest. An empty entry marks the end."""
    snapshot = Snapshot(stimulus.files)
    key = cache.cache_key("maps", snapshot.checksums, viewing_settings(stimulus), *settings)
    for index in count():
        arrays = cache.load(f"{key}-{index}")
        if arrays is None:
            break
        if not arrays:
            return
        yield MapBlock(arrays.pop("time_ms"), arrays)
    for block in islice(computed, index, None):
        snapshot.check()
        cache.store(f"{key}-{index}", {"time_ms": block.time_ms, **block.maps})
        index += 1
        yield block
    snapshot.check()
    cache.store(f"{key}-{index}", {})


def integrated_saliency(video: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the onset of each of a video's frames, and its integrated saliency map."""
    blocks = cached_maps(open_stimulus(video), "saliency")
    times_ms, maps = zip(
        *((block.time_ms, np.array(block.maps["integrated"])) for block in blocks), strict=True
    )
    return np.concatenate(times_ms), np.concatenate(maps)
