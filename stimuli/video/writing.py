"""Writing silent H.264 video that any player shows in the right colours."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from .container import opened
from .reading import Size

_BT601, _BT709 = 6, 1  # FFmpeg's numbers for the matrix, and for the primaries and transfer curve
# Without CABAC, files grow a little and decode twice as fast.
_X264_PARAMETERS = "bframes=0:stitchable=1:cabac=0"


class WriteFrame(Protocol):
    def __call__(self, pixels: np.ndarray, tick: int, *, key: bool = False) -> None:
        """Add RGB pixels shown from `tick` on. With `key`, the video can be cut just before this frame."""


@contextmanager
def writing_video(
    path: Path, size_px: Size, rate_hz: Fraction, *, crf: int, tick_s: Fraction | None = None
) -> Iterator[WriteFrame]:
    """Yield a function that adds frames to an MP4 file. A tick is one frame unless `tick_s` is given.

    Both sides of `size_px` must be even. `crf` is x264's quality: lower is better. The bytes written do not
    depend on the number of cores, and videos with the same settings can be spliced at their key frames.
    """
    scaler = VideoReformatter()
    with av.open(f"file:{path.resolve()}", "w", format="mp4") as file:
        options = {"crf": str(crf), "preset": "superfast", "forced-idr": "1"}
        stream = file.add_stream("libx264", rate_hz, options | {"x264-params": _X264_PARAMETERS})
        codec = stream.codec_context
        codec.width, codec.height = size_px
        codec.pix_fmt, codec.thread_count, codec.time_base = "yuv420p", 1, tick_s or 1 / rate_hz
        # Players that ignore the tags assume the BT.601 matrix at these sizes, so it is right for both.
        codec.colorspace, codec.color_range = _BT601, ColorRange.MPEG
        codec.color_primaries = codec.color_trc = _BT709

        def write(pixels: np.ndarray, tick: int, *, key: bool = False) -> None:
            frame = scaler.reformat(
                av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
                interpolation=Interpolation.BILINEAR,
                threads=1,
            )
            frame.pts, frame.pict_type = tick, PictureType.I if key else PictureType.NONE
            file.mux(stream.encode(frame))

        yield write
        file.mux(stream.encode())


def splice(path: Path, pieces: Iterable[tuple[Path, int, int]], rate_hz: Fraction) -> None:
    """Join pieces (video, first frame, number of frames) without encoding them again.

    The videos come from `writing_video` with the same settings, and each piece starts at a key frame.
    """
    with av.open(f"file:{path.resolve()}", "w", format="mp4") as file:
        joined, n_written = None, 0
        for source_path, first_frame, n_frames in pieces:
            with opened(source_path) as (source, stream):
                joined = joined or file.add_stream_from_template(stream)
                frame_ticks = round(1 / rate_hz / (stream.time_base or 1))
                source.seek(first_frame * frame_ticks, stream=stream)
                packets = list(islice(source.demux(stream), n_frames))
            for packet in packets:
                packet.stream = joined
                packet.pts = packet.dts = n_written * frame_ticks
                file.mux(packet)
                n_written += 1
