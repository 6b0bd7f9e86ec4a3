"""Writing a stimulus's maps, block by block, to the files that were asked for, or keeping them in memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.files import PathLike, is_same_file
from ...core.notebook import Brief, counted
from ...core.progress import track
from ...core.results import check_output, result_file
from ...stimuli.stimulus import Stimulus
from . import sinks
from .frame_maps import FrameMaps
from .runs import ModelRun
from .stimulus_maps import MapBlock


@dataclass(frozen=True, repr=False)
class WrittenMaps(Brief):
    """What `write_surprise` and `write_saliency` return.

    Attributes
    ----------
    map_shape
        The rows and columns of cells in a map.
    names
        The names of the maps.
    paths
        The files that were written, the .npz file first.
    """

    stimulus: Stimulus
    n_frames: int
    map_shape: tuple[int, ...]
    names: tuple[str, ...]
    paths: tuple[Path, ...]
    _archive: Path | None
    _blocks: Sequence[MapBlock]  # where there is no archive

    @cached_property
    def maps(self) -> FrameMaps:
        """The maps by name. If they were written, they are read back from the file."""
        return FrameMaps({name: self._array(name) for name in self.names})

    @cached_property
    def time_ms(self) -> np.ndarray:
        """Each frame's onset."""
        return self._array("time_ms")

    def _array(self, name: str) -> np.ndarray:
        if self._archive is None:
            return np.concatenate([(block.maps | {"time_ms": block.time_ms})[name] for block in self._blocks])
        with np.load(self._archive) as archive:
            return archive[name]

    def _summary(self) -> str:
        (rows, columns), frames = self.map_shape, counted(self.n_frames, "frame")
        return f"{self.stimulus.path}, {frames} of {columns}x{rows} cells: {', '.join(self.names)}"


def write_maps(
    run: ModelRun,
    archive: PathLike | None,
    overlay: PathLike | None,
    overlay_map: str | None,
    statistics: PathLike | None = None,
) -> WrittenMaps:
    """Compute the maps once, and pass each block to all the files. They appear together, or not at all."""
    stimulus, overlay_map = run.stimulus, overlay_map or run.overall_map
    overlay_suffixes = (".png", ".jpg", ".jpeg") if stimulus.is_still else (".mp4",)
    possible = [
        (archive, "maps", (".npz",), sinks.archive),
        (overlay, "overlay", overlay_suffixes, partial(sinks.overlay, stimulus=stimulus, name=overlay_map)),
        (statistics, "map statistics", (".csv",), sinks.statistics),
    ]
    outputs = [
        (_checked(path, kind, suffixes), kind, sink)
        for path, kind, suffixes, sink in possible
        if path is not None
    ]
    if overlay is not None and is_same_file(overlay, stimulus.path):
        raise InputError(f"{overlay}: this is the input. Give the overlay another name.")
    first = next(run.blocks)
    if overlay_map not in first.maps:
        raise InputError(f"There is no map {overlay_map!r} to draw. Choose from: {', '.join(first.maps)}.")
    facts = _facts(stimulus) | ({"overlay_map": overlay_map} if overlay else {})
    in_memory: list[MapBlock] = []
    with ExitStack() as stack:
        partials = [
            stack.enter_context(result_file(path, kind, run.settings, **facts)) for path, kind, _ in outputs
        ]
        takers = [stack.enter_context(sink(path)) for path, (*_, sink) in zip(partials, outputs, strict=True)]
        if archive is None:
            takers.append(in_memory.append)
        n_frames = sum(
            1 for _ in track(_feed_sinks(chain([first], run.blocks), takers), "Frames", stimulus.n_frames)
        )
    return WrittenMaps(
        stimulus,
        n_frames,
        first.maps[overlay_map].shape[1:],
        tuple(first.maps),
        tuple(path for path, *_ in outputs),
        None if archive is None else Path(archive).absolute(),
        in_memory,
    )


def _feed_sinks(blocks: Iterable[MapBlock], takers: Sequence[sinks.Sink]) -> Iterator[float]:
    """Give each block to every sink, then yield its frames' times to be counted."""
    for block in blocks:
        for take in takers:
            take(block)
        yield from block.time_ms


def _checked(path: PathLike, kind: str, suffixes: Sequence[str]) -> Path:
    check_output(path, kind)
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot hold the {kind}. Give a name that ends in {' or '.join(suffixes)}.")
    return Path(path)


def _facts(stimulus: Stimulus) -> dict[str, Any]:
    return {
        "source": stimulus.path.name,
        "pictures": [path.name for path in stimulus.pictures],
        "size_px": stimulus.size_px,
        "model_size_px": stimulus.model_size_px,
        "duration_ms": stimulus.duration_ms,
        "repeated_frames": len(stimulus.repeats),
        **stimulus.listing.facts(),
    }
