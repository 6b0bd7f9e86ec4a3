"""Reading video as a player shows it: upright, in square RGB pixels, each frame at its own time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from ...core.errors import InputError
from ...core.files import PathLike, existing_file
from ...core.notebook import Brief, counted
from ..folders import Listing, list_folder
from ..pictures.animation import animation_frames, frame_durations_ms, is_animation
from ..pictures.files import is_heif
from ..pictures.reading import Size, limited_size, picture_size
from .colours import rgb_converter
from .container import Timeline, opened, read_timeline, stores_display_times
from .sound import SoundChunks, stamped_sound
from .timing import with_sorted_stamps

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".hevc", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
LIMIT_SIDE_PX = 8192
LIMIT_HOURS = 12

_SAME_MS = 1e-3
_RUN_UP_S = 2  # the first frames after a key frame can need those before it
_STEADY_WITHIN_S = 0.002  # Matroska rounds each stamp to a millisecond

StampedFrames = Iterator[tuple[av.VideoFrame, float]]  # each with its stamp, in seconds


@dataclass(frozen=True, repr=False)
class Video(Brief):
    """A video file that has been checked. Get one from `open_video`.

    `size_px` is the width and height on screen, after rotation and with square pixels. Time 0 is the first
    frame's, whose own stamp in the file is `first_stamp_ms`. `n_frames` counts the file's packets; interlaced
    video can decode to half as many frames. `has_steady_rate` is False if its frames come at uneven intervals.
    """

    path: Path
    size_px: Size
    n_frames: int
    duration_ms: float
    first_stamp_ms: float
    has_steady_rate: bool
    _stamped_frames: Callable[[int, float], StampedFrames]  # takes the threads, and a stamp to skip to
    _orientation: tuple[bool, bool, bool]  # transpose, then flip left to right, then flip top to bottom
    _stamped_sound: Callable[[int, float], SoundChunks] | None = None  # takes the rate, and the first stamp

    @property
    def has_sound(self) -> bool:
        """Whether the file has a sound track."""
        return self._stamped_sound is not None

    def _summary(self) -> str:
        (width, height), frames = self.size_px, counted(self.n_frames, "frame")
        return f"{self.path}, {frames} of {width}x{height} px in {self.duration_ms / 1000:g} s"

    def frames(
        self, max_width_px: int | None = None, *, threads: int = 1
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Yield each frame's uint8 RGB pixels and `time_ms`, scaled down if wider than `max_width_px`."""
        convert = self.converter(limited_size(self.size_px, max_width_px))
        for frame, time_ms in self.decode(threads):
            yield convert(frame), time_ms

    def decode(self, threads: int = 1, start_ms: float = 0) -> Iterator[tuple[av.VideoFrame, float]]:
        """Yield frames as stored, with strictly rising `time_ms`, for callers that convert only some."""
        first_s, skip_to_s, previous_ms = None, -np.inf, start_ms - _SAME_MS
        if start_ms:
            first_s = next(self._stamped_frames(1, skip_to_s))[1]
            skip_to_s = first_s + start_ms / 1000 - _RUN_UP_S
        for frame, stamp_s in self._stamped_frames(threads, skip_to_s):
            first_s = stamp_s if first_s is None else first_s
            time_ms = round(1000 * float(stamp_s - first_s), 6)
            if time_ms > previous_ms:  # of two frames with one stamp, only one is ever on screen
                yield frame, time_ms
                previous_ms = time_ms

    def sound(self, rate_hz: int, start_ms: float = 0) -> SoundChunks:
        """Yield the sound, from shortly before `start_ms`, as chunks of stereo samples with the `time_ms` of each."""
        if self._stamped_sound is not None:
            for stamp_s, samples in self._stamped_sound(rate_hz, (self.first_stamp_ms + start_ms) / 1000):
                yield 1000 * stamp_s - self.first_stamp_ms, samples

    def onsets_ms(self) -> np.ndarray:
        """Return each frame's `time_ms`. Only decoding tells which frames a file really gives."""
        return np.array([time_ms for _, time_ms in self.decode()])

    def converter(self, size_px: Size, *, accurate: bool = False) -> Callable[[av.VideoFrame], np.ndarray]:
        """Return a function from a decoded frame to upright RGB pixels of `size_px`, for one thread.

        FFmpeg's usual conversion is up to three levels too dark; `accurate` takes longer and is not.
        """
        transpose, flip_x, flip_y = self._orientation
        to_rgb = rgb_converter((size_px[1], size_px[0]) if transpose else size_px, accurate=accurate)

        def convert(frame: av.VideoFrame) -> np.ndarray:
            pixels = to_rgb(frame)
            if transpose:
                pixels = cv2.transpose(pixels)
            if flip_x or flip_y:
                pixels = cv2.flip(pixels, -1 if flip_x and flip_y else int(flip_x))
            return np.ascontiguousarray(pixels)

        return convert


def open_video(path: PathLike) -> Video:
    """Check a video or an animated picture, and describe it.

    Parameters
    ----------
    path
        A local file. Playlists and addresses are never followed.

    Returns
    -------
    Video
        Its method `frames` yields each frame with its onset in ms.

    Raises
    ------
    InputError
        If the file is missing, truncated, without pictures, or past the limits of size and length.

    Examples
    --------
    >>> from surpriselab import stimuli
    >>> stimuli.open_video("videos/coffee.mp4")
    <Video: videos/coffee.mp4, 60 frames of 320x240 px in 5 s>
    """
    path = existing_file(path)
    video = _open_animation(path) if is_animation(path) else _open_container(path)
    _check_size(path, video.size_px)
    if video.duration_ms > LIMIT_HOURS * 3.6e6:
        raise InputError(f"{path}: longer than the limit of {LIMIT_HOURS} hours. Split it.")
    return video


def _open_container(path: Path) -> Video:
    if is_heif(path):
        raise InputError(f"{path}: this is a photo, not a video. Give a video.")
    timeline = read_timeline(path)
    with opened(path, ignore_edits=timeline.ignore_edits) as (file, stream):
        _check_size(path, (stream.codec_context.width, stream.codec_context.height))
        first = next(file.decode(stream), None)
        if first is None:
            raise InputError(f"{path}: the video is truncated or empty: it has no frames. Export it again.")
        size_px = max(1, round(first.width * (stream.sample_aspect_ratio or 1))), first.height
        sound = partial(stamped_sound, path, timeline) if file.streams.audio else None
        spans_s = timeline.spans_s
        if stores_display_times(file) and first.time is not None:
            spans_s = spans_s[spans_s[:, 1] > first.time + 1e-6]  # a recording can start between key frames
    first_ms, duration_ms = (
        round(1000 * float(s), 6) for s in (spans_s[0, 0], spans_s[-1, 1] - spans_s[0, 0])
    )
    orientation = _orientation(first)
    upright_px = (size_px[1], size_px[0]) if orientation[0] else size_px
    frames = partial(_container_frames, path, replace(timeline, spans_s=spans_s))
    is_steady = _is_steady(spans_s[:, 0])
    return Video(path, upright_px, len(spans_s), duration_ms, first_ms, is_steady, frames, orientation, sound)


def _is_steady(starts_s: np.ndarray) -> bool:
    even_s = np.linspace(starts_s[0], starts_s[-1], len(starts_s))
    return bool(np.abs(starts_s - even_s).max() <= _STEADY_WITHIN_S)


def _container_frames(path: Path, timeline: Timeline, threads: int, skip_to_s: float) -> StampedFrames:
    with opened(path, ignore_edits=timeline.ignore_edits) as (file, stream):
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
        packets, starts_s = _shifted(file, stream, timeline.shifts_s), timeline.spans_s[:, 0].copy()
        if stores_display_times(file):
            frames = _decoded(_from_key_frame(packets, skip_to_s))
            yield from with_sorted_stamps(_stamped(frames, timeline), starts_s)
        else:  # only counting its frames tells their times, so none can be skipped
            yield from zip(_decoded(packets), chain(starts_s, repeat(starts_s[-1])), strict=False)


def _stamped(frames: Iterable[av.VideoFrame], timeline: Timeline) -> StampedFrames:
    """Pair each frame with its time stamp. MPEG need not stamp every frame: one without follows the one before."""
    period_s = float(np.median(np.diff(timeline.spans_s)))
    stamp_s = timeline.spans_s[0, 0] - period_s
    for frame in frames:
        stamp_s = stamp_s + period_s if frame.time is None else frame.time
        yield frame, stamp_s


def _shifted(file: InputContainer, stream: VideoStream, shifts_s: np.ndarray) -> Iterator[av.Packet]:
    shifts = iter(shifts_s)
    for packet in file.demux(stream):
        if packet.size and (shift_s := next(shifts, 0)) and packet.pts is not None:
            packet.pts += round(shift_s / float(packet.time_base))
        yield packet


def _from_key_frame(packets: Iterator[av.Packet], stamp_s: float) -> Iterator[av.Packet]:
    """Leave out the packets before the last key frame that comes by `stamp_s`."""
    held: list[av.Packet] = []
    for packet in packets:
        time_s = None if packet.pts is None else packet.pts * float(packet.time_base)
        if time_s is not None and time_s <= stamp_s and packet.is_keyframe:
            held.clear()
        held.append(packet)
        if time_s is None or time_s > stamp_s:
            break
    return chain(held, packets)


def _decoded(packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    return (frame for packet in packets for frame in packet.decode())  # pyright: ignore[reportReturnType]


def _open_animation(path: Path) -> Video:
    durations_ms = frame_durations_ms(path)
    starts_s, duration_ms = (np.cumsum(durations_ms) - durations_ms) / 1000, float(durations_ms.sum())
    frames, upright = partial(_animation_frames, path, starts_s), (False, False, False)
    return Video(
        path, picture_size(path), len(starts_s), duration_ms, 0.0, _is_steady(starts_s), frames, upright
    )


def _animation_frames(path: Path, starts_s: np.ndarray, _threads: int, _skip_to_s: float) -> StampedFrames:
    for pixels, start_s in zip(animation_frames(path), starts_s, strict=True):
        yield av.VideoFrame.from_ndarray(pixels, "rgb24"), start_s


def _check_size(path: Path, size_px: Size) -> None:
    if max(size_px) > LIMIT_SIDE_PX:
        raise InputError(f"{path}: larger than the limit of {LIMIT_SIDE_PX} pixels a side. Scale it down.")


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Read the display matrix, which sends a stored pixel (x, y) to (a x + c y, b x + d y)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def list_videos(folder: PathLike) -> Listing:
    """List a folder's videos in order of name, and say why its other files are left out."""
    return list_folder(folder, "video", VIDEO_SUFFIXES)


def readable_videos(source: PathLike) -> Listing:
    """List one video, or those of a folder's videos that can be read."""
    if not Path(source).is_dir():
        return Listing(Path(source).parent, [existing_file(source)])
    listing = list_videos(source)
    if not listing.read_each(open_video):
        raise listing.refusal("holds no video that can be read.", "Check the path.")
    return listing
