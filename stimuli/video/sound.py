"""Reading a film's sound."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile
from pathlib import Path

import av
import av.filter
import numpy as np
from av.stream import Disposition

from ...core.errors import InputError
from .container import Timeline, opened

SoundChunks = Iterator[tuple[float, np.ndarray]]  # a time, and the float32 samples from then on: [sample, 2]

_RUN_UP_S = 1  # a sound codec needs the packets before the one that is wanted


def stamped_sound(path: Path, timeline: Timeline, rate_hz: int, start_s: float) -> SoundChunks:
    """Yield the main sound track in stereo, from shortly before the stamp `start_s`. Times are the file's stamps.

    Each chunk follows the last without a gap: where the track has one, it is filled with silence.
    """
    if timeline.shifts_s.any():
        raise InputError(
            f"{path}: its clock restarts, so its sound cannot be kept in step. Export it as MP4."
        )
    with opened(path, ignore_edits=timeline.ignore_edits) as (file, _):
        stream = max(file.streams.audio, key=lambda track: bool(track.disposition & Disposition.default))
        packets = dropwhile(
            lambda packet: packet.pts is not None and packet.pts * packet.time_base < start_s - _RUN_UP_S,
            file.demux(stream),
        )
        frames = (frame for packet in packets for frame in packet.decode())
        if (first := next(frames, None)) is None:
            return
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=first.sample_rate,
                format=first.format.name,
                layout=first.layout.name,
                time_base=stream.time_base,
            ),
            graph.add("aresample", f"{rate_hz}:async=1:min_hard_comp=0.005:rematrix_maxval=1"),
            graph.add("aformat", "sample_fmts=flt:channel_layouts=stereo"),
            graph.add("abuffersink"),
        ).configure()
        for frame in chain([first], frames, [None]):
            graph.push(frame)
            with suppress(BlockingIOError, EOFError):  # the graph needs more, or has ended
                while isinstance(chunk := graph.pull(), av.AudioFrame):
                    yield chunk.time or 0.0, chunk.to_ndarray().reshape(-1, 2)
