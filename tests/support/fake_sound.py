"""A stand-in for the sounddevice package, on a fake display's clock, and films with sound."""

from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np

RATE_HZ, BLOCK = 48_000, 512


class PortAudioError(Exception):
    pass


class SoundCard:
    """Its clock gains `drift` on the display's, and each callback comes up to `jitter_ms` late.

    Call `run` after every flip. `heard` has each block's left channel, with the time at which it really came out.
    """

    def __init__(self, *, drift=0.0, latency_s=0.04, jitter_ms=0.0, tells_times=True, wakes_in_s=0.0):
        self.rate_hz, self.latency_s, self.jitter_ms = RATE_HZ * (1 + drift), latency_s, jitter_ms
        self.tells_times, self.is_plugged_in, self.display = tells_times, True, None
        self.wakes_in_s = wakes_in_s
        self.callback, self.heard, self.noise = None, [], np.random.default_rng(0)

    def module(self):
        return SimpleNamespace(
            OutputStream=self._open,
            PortAudioError=PortAudioError,
            query_devices=lambda device: {"name": "Fake"},
        )

    def _open(self, channels, dtype, latency, callback):
        if not self.is_plugged_in:
            raise PortAudioError("Error querying device -1")

        def start():
            self.callback, self.due_s = callback, self.display.now_s() + self.wakes_in_s

        return SimpleNamespace(
            start=start,
            close=lambda: setattr(self, "callback", None),
            latency=self.latency_s,
            samplerate=float(RATE_HZ),
            device=0,
        )

    def drop_out(self, duration_s):
        """Run dry, so that all later sound comes that much later."""
        self.due_s += duration_s

    def run(self, display):
        now_s = display.time_s
        while self.callback and self.is_plugged_in and self.due_s <= now_s:
            block = np.full((BLOCK, 2), np.nan, np.float32)  # a real buffer is not cleared either
            times = (7.0 + self.due_s, 7.0 + self.due_s + self.latency_s) if self.tells_times else (0, 0)
            display.time_s = self.due_s + self.jitter_ms * self.noise.random() / 1000
            self.callback(
                block, BLOCK, SimpleNamespace(currentTime=times[0], outputBufferDacTime=times[1]), None
            )
            assert np.isfinite(block).all()
            self.heard.append((self.due_s + self.latency_s, block[:, 0].copy()))
            self.due_s += BLOCK / self.rate_hz
        display.time_s = now_s

    def beeps_s(self):
        """Return when each beep began."""
        loud_s = np.concatenate(
            [at_s + np.flatnonzero(abs(block) > 0.2) / self.rate_hz for at_s, block in self.heard]
        )
        return loud_s[np.diff(loud_s, prepend=-np.inf) > 0.2]


def write_film(path, duration_s, rate_hz=25, *, codec="aac", sound_from_s=0, sound_hz=44_100):
    """Write a film that flashes white for a frame at each whole second, and beeps for 50 ms from then."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        options = {"preset": "ultrafast", "g": "40", "bf": "2"}
        video = file.add_stream("libx264", rate=rate_hz, width=32, height=32, options=options)
        audio = file.add_stream(codec, rate=sound_hz, layout="mono")
        time_s = np.arange(sound_hz) / sound_hz
        beep = (0.8 * np.cos(2 * np.pi * 1000 * time_s) * (time_s < 0.05)).astype(np.float32)[None]
        for second in range(duration_s):
            for frame in range(rate_hz):
                pixels = np.full((32, 32, 3), 255 if frame == 0 else 2 * frame, np.uint8)
                picture = av.VideoFrame.from_ndarray(pixels)
                picture.pts = second * rate_hz + frame
                file.mux(video.encode(picture))
            if second >= sound_from_s:
                sound = av.AudioFrame.from_ndarray(beep, format="fltp", layout="mono")
                sound.sample_rate, sound.time_base, sound.pts = (
                    sound_hz,
                    Fraction(1, sound_hz),
                    second * sound_hz,
                )
                file.mux(audio.encode(sound))
        file.mux([*video.encode(), *audio.encode()])
    return path
