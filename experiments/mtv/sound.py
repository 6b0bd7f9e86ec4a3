"""Playing a film's sound in step with its pictures.

The pictures lead, so they are shown exactly as they would be without sound. A sound card's clock runs a little
faster or slower than the screen's, so the sound's speed is adjusted all the time, by far too little to hear.
"""

from collections import deque
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from ...core.errors import SurpriselabError, import_extra
from ...stimuli.video.reading import Video

_DECODED_HZ = 192_000  # so fine that a straight line between two samples is as good as the sound itself
_AHEAD_MS = 500  # of decoded sound, beyond the device's latency
_JUMP_MS = 10  # a larger error, as after a dropout, is mended at once
_CATCH_UP_MS = 4000  # and a smaller one over about this long
_READINGS = 15  # of a clock. Their median is used, since any one of them can be read late
_WARM_UP_S = 0.5  # of sound that a device must have played before its times are trusted
_SILENT_LIMIT_S = 3


class SoundError(SurpriselabError):
    """There is no sound device, or it has stopped. The session stops, and can be resumed."""


def _open_stream(callback: Callable[..., None] | None) -> Any:
    cure = "Plug in speakers or headphones and make them the system's default, or set sound = false in study.toml."
    try:
        sounddevice = import_extra("sounddevice", extra="lab", feature="Sound")
    except OSError as error:
        raise SoundError("Sound needs the PortAudio library. On Linux, install libportaudio2.") from error
    try:
        return sounddevice.OutputStream(channels=2, dtype="float32", latency="high", callback=callback)
    except sounddevice.PortAudioError as error:
        raise SoundError(f"No sound device can be opened ({error}). {cure}") from error


def describe_sound_device() -> str:
    """Open the system's default sound device, and return its name and latency. Raise `SoundError` if that fails."""
    stream = _open_stream(None)
    try:
        name = import_extra("sounddevice", extra="lab", feature="Sound").query_devices(stream.device)["name"]
        return f"{name}, {stream.samplerate:.0f} Hz, latency {1000 * stream.latency:.0f} ms"
    finally:
        stream.close()


class _Soundtrack:
    """The part of a film's sound that is about to be played. One thread advances it while another reads it."""

    def __init__(self, video: Video, start_ms: float) -> None:
        self._chunks, self._span_ms = video.sound(_DECODED_HZ, start_ms), (start_ms, video.duration_ms)
        self._held = next(self._chunks, (start_ms, np.zeros((0, 2), np.float32)))

    def hold(self, from_ms: float, until_ms: float) -> None:
        """Decode as far as `until_ms`, and forget what lies before `from_ms`."""
        first_ms, samples = self._held
        while first_ms + 1000 * len(samples) / _DECODED_HZ < until_ms and (chunk := next(self._chunks, None)):
            n_past = int(np.clip((from_ms - first_ms) * _DECODED_HZ / 1000, 0, len(samples)))
            first_ms, samples = (
                first_ms + 1000 * n_past / _DECODED_HZ,
                np.vstack([samples[n_past:], chunk[1]]),
            )
        self._held = first_ms, samples

    def at(self, times_ms: np.ndarray) -> np.ndarray:
        """Return the sound at these times of the film, with silence wherever there is none to play."""
        first_ms, samples = self._held
        rows, shares = np.divmod((times_ms - first_ms) * _DECODED_HZ / 1000, 1)
        is_heard = (rows >= 0) & (rows < len(samples) - 1)
        is_heard &= (times_ms >= self._span_ms[0]) & (times_ms < self._span_ms[1])
        rows, shares = rows[is_heard].astype(int), shares[is_heard, None]
        sound = np.zeros((len(times_ms), 2), np.float32)
        sound[is_heard] = samples[rows] * (1 - shares) + samples[rows + 1] * shares
        return sound


class FilmSound:
    """Plays one film's sound from `start_ms` on. It is silent until `follow` is first called. Call `close` when done.

    Parameters
    ----------
    speed
        How many seconds of the film are shown in a second.
    now_s
        The clock of the flips.
    """

    def __init__(self, video: Video, start_ms: float, speed: float, now_s: Callable[[], float]) -> None:
        self._track, self._film_ms_per_s, self._now_s = _Soundtrack(video, start_ms), 1000 * speed, now_s
        # When, by the flips' clock, the film and the device's stream would each have been at 0.
        self._film_zeros_s: deque[float] = deque(maxlen=_READINGS)
        self._stream_zeros_s: deque[float] = deque(maxlen=_READINGS)
        self._picture_zero_s: float | None = None
        self._sound_zero_s, self._n_sent, self._next_ms = np.nan, 0, -np.inf
        self._stream = _open_stream(self._fill)
        self.latency_s, self._rate_hz = self._stream.latency, self._stream.samplerate
        self._ahead_ms = 1000 * self.latency_s + _AHEAD_MS
        self._track.hold(start_ms, start_ms + self._ahead_ms)
        self._filled_s = now_s()
        self._stream.start()

    def is_ready(self) -> bool:
        """Tell whether the device is under way. Some take their first blocks at once, and then sleep for a second."""
        self.require_running()
        return self._n_sent / self._rate_hz >= 2 * self.latency_s + _WARM_UP_S

    def require_running(self) -> None:
        """Raise `SoundError` if the device has stopped asking for sound."""
        if self._now_s() - self._filled_s > _SILENT_LIMIT_S:
            raise SoundError("The sound device has stopped. Check its cable.")

    def follow(self, film_ms: float, flip_s: float) -> None:
        """Note that the picture is at `film_ms` at a flip, which may be still to come."""
        self.require_running()
        self._film_zeros_s.append(flip_s - film_ms / self._film_ms_per_s)
        self._picture_zero_s = median(self._film_zeros_s)
        self._track.hold(film_ms, film_ms + self._ahead_ms)

    def heard_s(self, film_ms: float) -> float:
        """Return when the sound of a present moment of the film leaves the device, by the flips' clock."""
        return self._sound_zero_s + film_ms / self._film_ms_per_s

    def _fill(self, block: np.ndarray, n_samples: int, times: Any, _status: object) -> None:
        """Give the device its next block. PortAudio calls this on a thread of its own."""
        heard_s, zero_s = self._block_heard_s(n_samples, times), self._picture_zero_s
        if zero_s is None:
            block.fill(0)
            return
        wanted_ms = (heard_s - zero_s) * self._film_ms_per_s
        first_ms = self._next_ms if abs(wanted_ms - self._next_ms) <= _JUMP_MS else wanted_ms
        step_ms = self._film_ms_per_s / self._rate_hz * (1 + (wanted_ms - first_ms) / _CATCH_UP_MS)
        block[:] = self._track.at(first_ms + step_ms * np.arange(n_samples))
        self._next_ms = first_ms + step_ms * n_samples
        self._sound_zero_s = heard_s - first_ms / self._film_ms_per_s

    def _block_heard_s(self, n_samples: int, times: Any) -> float:
        """Return when the block that is being filled will leave the device."""
        delay_s = times.outputBufferDacTime - times.currentTime  # some drivers leave these at 0
        self._filled_s, stream_s = self._now_s(), self._n_sent / self._rate_hz
        self._stream_zeros_s.append(self._filled_s + (delay_s if delay_s > 0 else self.latency_s) - stream_s)
        self._n_sent += n_samples
        return median(self._stream_zeros_s) + stream_s

    def close(self) -> None:
        """Stop the sound at once."""
        self._stream.close()
