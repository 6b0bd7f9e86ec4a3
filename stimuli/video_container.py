"""Opening a video file, and checking from its packets alone that it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError
from av.stream import Disposition
from av.video.stream import VideoStream

from ..study.errors import InputError

# Formats that hold their own frames. Playlists (HLS, DASH, concat) name other files and addresses.
_SELF_CONTAINED = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,gif,yuv4mpegpipe,h264,hevc,m4v,nut"
)
_LENGTH_TOLERANCE_S = 0.25  # headers round the length, and count a sound codec's padding


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Yield a local file's container and its main video stream. FFmpeg's failures become one line."""
    options = {"protocol_whitelist": "file", "format_whitelist": _SELF_CONTAINED}
    try:
        with av.open(f"file:{path.resolve()}", container_options=options, metadata_errors="ignore") as file:
            streams = [s for s in file.streams.video if not s.disposition & Disposition.attached_pic]
            if not streams:
                raise InputError(f"{path}: holds no video, only sound or data. Give a file with pictures.")
            if streams[0].codec_context is None:
                raise InputError(f"{path}: its video codec is unknown. Export it as H.264.")
            yield file, max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))
    except PermissionError as error:
        raise InputError(f"{path}: cannot be read. Check its permissions.") from error
    except FFmpegError as error:
        raise InputError(
            f"{path}: not a video, or truncated or damaged ({error.strerror}). Copy or export it again."
        ) from error


def packet_spans_s(path: Path) -> np.ndarray:
    """Return [packet, (start, end)] for the frames to be shown, in order of time, without decoding them.

    A file that holds less than its header promises is refused.
    """
    spans: list[tuple[float, float]] = []
    reached_s = 0.0
    with opened(path) as (file, stream):
        period_s = 1 / float(stream.guessed_rate or 25)
        for packet in file.demux():
            if not packet.size:
                continue
            stamp = packet.pts if stores_display_times(file) else packet.dts
            start_s = len(spans) * period_s if stamp is None else stamp * float(packet.time_base)
            end_s = start_s + ((packet.duration or 0) * float(packet.time_base) or period_s)
            reached_s = max(reached_s, end_s)
            if packet.stream_index != stream.index:
                continue
            if packet.is_corrupt:
                raise _truncated(path)
            if not packet.is_discard:
                spans.append((start_s, end_s))
        if not spans or _falls_short(file, stream, reached_s):
            raise _truncated(path)
    return np.array(sorted(spans))


def stores_display_times(file: InputContainer) -> bool:
    """Tell whether each frame has its own stamp. AVI and bare streams only count frames."""
    return file.format.name not in ("avi", "h264", "hevc", "m4v", "mpegvideo")


def _falls_short(file: InputContainer, stream: VideoStream, reached_s: float) -> bool:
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
