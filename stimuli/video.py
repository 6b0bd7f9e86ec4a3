"""Reading video as a player shows it: upright, in square RGB pixels, each frame at its own time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, Interpolation, VideoReformatter

from ..study.errors import InputError
from ..study.files import PathLike, existing_file
from .pictures import Size, limited_size
from .video_container import opened, packet_spans_s, stores_display_times

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".hevc", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
LIMIT_SIDE_PX = 8192
LIMIT_HOURS = 12


_ACCURATE = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_HIGH_DYNAMIC_RANGE = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


@dataclass(frozen=True)
class Video:
    """A video file that has been checked. Get one from `open_video`.

    `size_px` is the width and height on screen, after rotation and with square pixels. Time 0 is the first
    frame's. `n_frames` counts the file's packets; interlaced video can decode to half as many frames.
    """

    path: Path
    size_px: Size
    n_frames: int
    duration_ms: float
    _stamps_s: np.ndarray
    _turn: tuple[bool, bool, bool]  # transpose, then flip left to right, then flip top to bottom

    def frames(
        self, max_width_px: int | None = None, *, threads: int = 1
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Yield each frame's uint8 RGB pixels and `time_ms`, scaled down if wider than `max_width_px`."""
        convert = self.converter(limited_size(self.size_px, max_width_px))
        for frame, time_ms in self.decode(threads):
            yield convert(frame), time_ms

    def decode(self, threads: int = 1) -> Iterator[tuple[av.VideoFrame, float]]:
        """Yield frames as stored, with strictly rising `time_ms`, for callers that convert only some."""
        first_s, previous_ms = None, -1.0
        with opened(self.path) as (file, stream):
            stream.thread_type, stream.thread_count = "AUTO", threads
            stamped = stores_display_times(file)
            for index, frame in enumerate(file.decode(stream)):
                counted_s = self._stamps_s[min(index, self.n_frames - 1)]
                time_s = frame.time if stamped and frame.pts is not None else counted_s
                first_s = time_s if first_s is None else first_s
                time_ms = round(1000 * float(time_s - first_s), 6)
                if time_ms < previous_ms:
                    raise InputError(
                        f"{self.path}, frame {index}: its time stamps run backwards. Export it again."
                    )
                if time_ms > previous_ms:  # of two frames with one stamp, only one is ever on screen
                    yield frame, time_ms
                previous_ms = time_ms

    def onsets_ms(self) -> np.ndarray:
        """Return each frame's `time_ms`. Only decoding tells which frames a file really gives."""
        return np.array([time_ms for _, time_ms in self.decode()])

    def converter(self, size_px: Size, *, accurate: bool = False) -> Callable[[av.VideoFrame], np.ndarray]:
        """Return a function from a decoded frame to upright RGB pixels of `size_px`, for one thread.

        FFmpeg's usual conversion is up to three levels too dark; `accurate` takes longer and is not.
        """
        transpose, flip_x, flip_y = self._turn
        width, height = size_px[::-1] if transpose else size_px
        scaler, colourer = VideoReformatter(), VideoReformatter()
        method = _ACCURATE if accurate else Interpolation.BILINEAR

        def convert(frame: av.VideoFrame) -> np.ndarray:
            if frame.format.is_planar:  # scaling the planes first takes a third of the time
                frame = scaler.reformat(frame, width, height, interpolation=method, threads=1)
            high = frame.color_trc in _HIGH_DYNAMIC_RANGE
            pixels = colourer.reformat(
                frame,
                width,
                height,
                "rgb24",
                interpolation=method,
                dst_color_trc=ColorTrc.BT709 if high else None,
                dst_color_primaries=ColorPrimaries.BT709 if high else None,
                threads=1,
            ).to_ndarray()
            if transpose:
                pixels = cv2.transpose(pixels)
            if flip_x or flip_y:
                pixels = cv2.flip(pixels, -1 if flip_x and flip_y else int(flip_x))
            return np.ascontiguousarray(pixels)

        return convert


def open_video(path: PathLike) -> Video:
    """Check a local video file and describe it. Playlists and addresses are never followed.

    Raises
    ------
    InputError
        If the file is missing, truncated, without pictures, or past the limits of size and length.
    """
    path = existing_file(path)
    with opened(path) as (file, stream):
        _check_size(path, (stream.width, stream.height))
        first = next(file.decode(stream), None)
        if first is None:
            raise InputError(f"{path}: the video is truncated or empty: it has no frames. Export it again.")
        size_px = max(1, round(first.width * (stream.sample_aspect_ratio or 1))), first.height
        _check_size(path, size_px)
        spans_s = packet_spans_s(path)
        if stores_display_times(file) and first.pts is not None:
            spans_s = spans_s[spans_s[:, 1] > first.time + 1e-6]  # a recording can start between key frames
    duration_ms = round(1000 * float(spans_s[-1, 1] - spans_s[0, 0]), 6)
    if duration_ms > LIMIT_HOURS * 3.6e6:
        raise InputError(f"{path}: longer than the limit of {LIMIT_HOURS} hours. Split it.")
    turn = _turn(first)
    upright_px = (size_px[1], size_px[0]) if turn[0] else size_px
    return Video(path, upright_px, len(spans_s), duration_ms, spans_s[:, 0], turn)


def _check_size(path: Path, size_px: Size) -> None:
    if max(size_px) > LIMIT_SIDE_PX:
        raise InputError(f"{path}: larger than the limit of {LIMIT_SIDE_PX} pixels a side. Scale it down.")


def _turn(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Read the display matrix, which sends a stored pixel (x, y) to (a x + c y, b x + d y)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def is_video(path: PathLike) -> bool:
    """Tell by its name whether a file is a video."""
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def find_videos(folder: PathLike) -> list[Path]:
    """Return a folder's videos in order of name, without hidden files."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the folder that holds the videos.")
    paths = sorted(
        (path for path in folder.iterdir() if is_video(path) and path.name[0] != "." and path.is_file()),
        key=lambda path: path.name,
    )
    if not paths:
        raise InputError(f"{folder}: holds no videos (.mp4, .mov, .mkv, .avi and so on). Check the path.")
    return paths
