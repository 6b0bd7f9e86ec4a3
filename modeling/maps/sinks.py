"""The files that maps are written to, a block at a time: the archive, the overlay and the table of statistics.

Each is a context manager that yields a function to call with every block. Nothing is kept if a block fails.
"""

import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from ...stimuli.overlay import heat_overlay
from ...stimuli.stimulus import Stimulus
from ...stimuli.video.writing import writing_video
from .stimulus_maps import MapBlock

Sink = Callable[[MapBlock], None]

_OVERLAY_CRF = 20
_TICKS_PER_MS = 90


@contextmanager
def archive(path: Path) -> Iterator[Sink]:
    """Write an .npz of any length.

    A zip file takes one array at a time, so each is first collected in a temporary file in the same folder.
    """
    spools: dict[str, IO[bytes]] = {}
    latest: dict[str, np.ndarray] = {}
    with ExitStack() as stack:

        def add(block: MapBlock) -> None:
            latest.update(block.maps, time_ms=block.time_ms)
            for name, values in latest.items():
                if name not in spools:
                    spools[name] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                spools[name].write(values.data)

        yield add
        with zipfile.ZipFile(path, "w") as zipped:
            for name, spool in spools.items():
                row = latest[name][0]
                shape = (spool.tell() // row.nbytes, *row.shape)
                with spool, zipped.open(f"{name}.npy", "w", force_zip64=True) as member:
                    header = {"descr": row.dtype.str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(member, header)
                    spool.seek(0)
                    shutil.copyfileobj(spool, member, 2**20)


@contextmanager
def overlay(path: Path, stimulus: Stimulus, name: str) -> Iterator[Sink]:
    """Draw the map `name` over the stimulus: a picture for a still, else a video with the frames' own times."""
    frames = stimulus.frames()
    if stimulus.duration_ms is None:
        yield lambda block: Image.fromarray(heat_overlay(next(frames)[0], block.maps[name][0])).save(path)
        return
    width, height = (side // 2 * 2 for side in stimulus.model_size_px)
    rate_hz = Fraction(1000 * stimulus.n_frames / stimulus.duration_ms).limit_denominator(1001)
    tick_s = Fraction(1, 1000 * _TICKS_PER_MS)
    with writing_video(path, (width, height), rate_hz, crf=_OVERLAY_CRF, tick_s=tick_s) as write:

        def add(block: MapBlock) -> None:
            for cells, (pixels, time_ms) in zip(block.maps[name], frames, strict=False):
                write(heat_overlay(pixels, cells)[:height, :width], round(time_ms * _TICKS_PER_MS))

        yield add


@contextmanager
def statistics(path: Path) -> Iterator[Sink]:
    """Write the 2009 paper's statistics: a row for each frame and map."""
    from ...core.tables import table_text
    from ..frame_statistics import map_statistics, statistics_table  # these load pandas

    times_ms: list[np.ndarray] = []
    values: dict[str, list[np.ndarray]] = defaultdict(list)
    before: dict[str, np.ndarray] = {}

    def add(block: MapBlock) -> None:
        times_ms.append(block.time_ms)
        for name, maps in block.maps.items():  # the maximum's offset needs the frame before the block
            values[name].append(map_statistics(np.concatenate([before.get(name, maps[:1]), maps]))[1:])
            before[name] = maps[-1:]

    yield add
    table = statistics_table({name: np.concatenate(parts) for name, parts in values.items()})
    table.insert(1, "time_ms", np.repeat(np.concatenate(times_ms), len(values)).round(3))
    path.write_text(table_text(table), encoding="utf-8", newline="")
