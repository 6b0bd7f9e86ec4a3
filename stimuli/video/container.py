"""Opening a video file, and checking from its packets alone that it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError
from av.format import Flags
from av.stream import Disposition
from av.video.stream import VideoStream

from ...core.errors import InputError
from .timing import clock_shifts_s

# Formats that hold their own frames. Playlists (HLS, DASH, concat) name other files and addresses.
_SELF_CONTAINED = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,gif,yuv4mpegpipe,h264,hevc,m4v,nut"
)
_LENGTH_TOLERANCE_S = 0.25  # headers round the length, and count a sound codec's padding


@contextmanager
def opened(path: Path, *, ignore_edits: bool = False) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Yield a local file's container and its main video track. FFmpeg's errors become an `InputError`."""
    options = {"protocol_whitelist": "file", "format_whitelist": _SELF_CONTAINED}
    if ignore_edits:
        options["ignore_editlist"] = "1"
    try:
        with av.open(f"file:{path.resolve()}", container_options=options) as file:
            streams = [s for s in file.streams.video if not s.disposition & Disposition.attached_pic]
            if not streams:
                raise InputError(f"{path}: holds no video, only sound or data. Give a file with pictures.")
            main = max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))
            if main.codec_context is None:
                raise InputError(f"{path}: its video codec is unknown. Export it as H.264.")
            yield file, main
    except PermissionError as error:
        raise InputError(f"{path}: cannot be read. Check its permissions.") from error
    except FFmpegError as error:
        raise InputError(
            f"{path}: not a video, or truncated or damaged ({error.strerror}). Copy or export it again."
        ) from error


@dataclass(frozen=True)
class Timeline:
    """What a video's packets say about its frames."""

    spans_s: np.ndarray  # [packet, (start, end)] of the frames to be shown, in order of time
    shifts_s: np.ndarray  # what was added to each packet's stamp, in the order of the file
    ignore_edits: bool  # how the file must be opened


def read_timeline(path: Path, *, ignore_edits: bool = False) -> Timeline:
    """Find when the frames are shown, without decoding them. A file that holds less than it promises is refused."""
    rows: list[tuple[float, float, float, bool, bool]] = []
    reached_s = 0.0
    with opened(path, ignore_edits=ignore_edits) as (file, stream):
        period_s, stamped = 1 / float(stream.guessed_rate or 25), stores_display_times(file)
        for packet in file.demux():
            if not packet.size:
                continue
            tick_s, stamp = float(packet.time_base), packet.pts if stamped else packet.dts
            start_s = (rows[-1][1] if rows else 0) if stamp is None else stamp * tick_s
            end_s = start_s + ((packet.duration or 0) * tick_s or period_s)
            reached_s = max(reached_s, end_s)
            if packet.stream_index != stream.index:
                continue
            decode_s = start_s if packet.dts is None else packet.dts * tick_s
            rows.append((start_s, end_s, decode_s, not packet.is_discard, packet.is_corrupt))
        if not any(row[3] for row in rows) or _falls_short(file, stream, reached_s):
            raise _truncated(path)
        n_delayed = stream.codec_context.reorder_depth
        close_gaps = bool(file.format.flags & Flags.ts_discont.value)
    table = np.array(rows)
    spans_s, decode_s, (is_shown, is_corrupt) = table[:, :2], table[:, 2], table[:, 3:].T.astype(bool)
    if not ignore_edits and _hides_frames_by_mistake(spans_s[:, 0], is_shown, n_delayed):
        return read_timeline(path, ignore_edits=True)
    shifts_s = clock_shifts_s(decode_s, spans_s, close_gaps=close_gaps)
    # Where two recordings were joined, FFmpeg takes the break in their packets' numbers for damage.
    joins = np.flatnonzero(np.diff(shifts_s))
    if not np.isin(np.flatnonzero(is_corrupt), [joins - 1, joins]).all():
        raise _truncated(path)
    spans_s = (spans_s + shifts_s[:, None])[is_shown]
    return Timeline(spans_s[np.lexsort(spans_s.T[::-1])], shifts_s, ignore_edits)


def _hides_frames_by_mistake(starts_s: np.ndarray, is_shown: np.ndarray, n_delayed: int) -> bool:
    """Tell whether an MP4's edit list hides the first frames only because their stamps are decoding times.

    Raw H.264 or HEVC that is copied into MP4 gets stamps that rise in the order of the file, and that start
    before 0 by the few frames that the decoder holds back. Nobody meant to trim those frames.
    """
    hidden = np.flatnonzero(~is_shown)
    return bool(len(hidden) and hidden.max() < n_delayed and (np.diff(starts_s) >= 0).all())


def stores_display_times(file: InputContainer) -> bool:
    """Tell whether each frame has its own stamp. AVI and raw formats such as .h264 only count frames."""
    return file.format.name not in ("avi", "h264", "hevc", "m4v", "mpegvideo")


def _falls_short(file: InputContainer, stream: VideoStream, reached_s: float) -> bool:
    """Tell whether the file ends before its header or index says that it should."""
    if "mp4" in file.format.name:
        last = stream.index_entries[len(stream.index_entries) - 1]
        return last.pos + last.size > (file.size or 0)
    if file.format.name == "avi":  # FFmpeg shortens a cut AVI's duration to fit, but not its frame count
        promised_s = stream.frames * float(stream.time_base or 0)
    else:
        promised_s = (file.duration or 0) / av.time_base if stores_display_times(file) else 0
    return reached_s < promised_s - _LENGTH_TOLERANCE_S


def _truncated(path: Path) -> InputError:
    return InputError(
        f"{path}: the video is truncated or damaged: frames are missing. Copy or export it again."
    )
