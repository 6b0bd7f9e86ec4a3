"""What the two tasks cost around their flips, in a real window, and how fast observers are simulated.

    xvfb-run -a -s "-screen 0 640x480x24" python benchmarks/sessions.py SHARED_DATA [N_TRIALS]

It needs a sound device, which may be a null one. Flips are not paced, so a long session takes minutes.
Times are the main thread's CPU time, and wall time.
"""

import sys
import tempfile
import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
import psutil

from surpriselab.experiments.display.interface import KeyPress
from surpriselab.experiments.psychopy_display import open_display
from surpriselab.stimuli.pictures.reading import find_pictures, read_picture, write_picture
from surpriselab.stimuli.rsvp.sequences import RsvpSequence
from surpriselab.stimuli.rsvp.set_files import set_table
from surpriselab.stimuli.video.reading import list_videos
from surpriselab.study.folder import create_study
from surpriselab.study.mtv.records import read_shown_clips
from surpriselab.workflows import run_mtv_session, run_rsvp_session, simulate_rsvp_sessions

SETTINGS = "[rsvp]\npause_ms = 0\nbreak_every = 0\n[mtv]\nvideo_width_px = 480"


def clocks_ms() -> np.ndarray:
    return 1000 * np.array([time.thread_time(), time.process_time(), time.perf_counter()])


class Probe:
    """Times what happens between flips, apart from drawing, and answers each screen at once."""

    def __init__(self, *, paced: bool) -> None:
        self.paced = paced
        self.between_flips, self.between_trials, self.memory_mb = array("d"), array("d"), array("d")
        self._flipped = self._answered = None
        self._drawing, self._picture_drawn = np.zeros(3), False

    def _drawing_aside(self, call: Callable[..., None]) -> Callable[..., None]:
        def timed(*arguments: Any) -> None:
            start = clocks_ms()
            call(*arguments)
            self._drawing, self._picture_drawn = self._drawing + clocks_ms() - start, True

        return timed

    @contextmanager
    def opener(self, settings: Any, windowed: bool) -> Iterator[Any]:
        with open_display(settings, windowed=windowed) as display:
            flip, new_picture, presses, clear = (
                display.flip,
                display.new_picture,
                display.presses,
                display.clear,
            )

            def timed_picture(*arguments: Any) -> Any:
                picture = new_picture(*arguments)
                picture.draw, picture.load = (
                    self._drawing_aside(picture.draw),
                    self._drawing_aside(picture.load),
                )
                return picture

            def timed_flip() -> float:
                self._note_flip()
                flip_s = flip()
                self._flipped = clocks_ms() if self._picture_drawn else None
                self._drawing, self._picture_drawn = np.zeros(3), False
                return flip_s

            def timed_clear() -> None:
                clear()
                self._picture_drawn = False

            def answer() -> list[KeyPress]:
                if self._answered is None:
                    self._answered = clocks_ms()
                return [*presses(), KeyPress("space", display.now_s()), KeyPress("y", display.now_s())]

            display.flip, display.new_picture, display.presses = timed_flip, timed_picture, answer
            display.clear = timed_clear
            if not self.paced:
                display.pace = lambda refresh_hz: None
            yield display

    def _note_flip(self) -> None:
        now = clocks_ms()
        if self._picture_drawn and self._flipped is not None:
            self.between_flips.extend(now - self._flipped - self._drawing)
        elif self._picture_drawn and self._answered is not None:
            self.between_trials.extend(now - self._answered)
            self.memory_mb.append(psutil.Process().memory_info().rss / 1e6)
            self._answered = None


def report(label: str, times_ms: "array[float]", skip: int = 0) -> None:
    times = np.reshape(times_ms, (-1, 3))[skip:]
    for name, column in zip(("main thread", "all threads", "wall"), times.T, strict=True):
        median, worst = np.percentile(column, [50, 99])
        print(f"{label}, {name}: median {median:.3f} ms, 99th percentile {worst:.3f} ms (n = {len(column)})")


def write_set(photos: Path, study: Path, n_trials: int) -> Path:
    pictures = []
    for number, photo in enumerate(find_pictures(photos, recursive=True)):
        pictures.append(study / "pictures" / f"{number}.png")
        write_picture(pictures[-1], read_picture(photo, (384, 256)))
    generator, sequences = np.random.default_rng(0), []
    for row in range(n_trials):
        chosen = tuple(pictures[index] for index in generator.choice(len(pictures), 20, replace=False))
        sequences.append(RsvpSequence(f"s{row}", chosen, 10 if row % 2 else None, None, f"s{row}"))
    set_table(sequences, study / "set.csv").to_csv(study / "set.csv", index=False)
    return study / "set.csv"


def write_with_sound(video: Path, path: Path) -> None:
    """Copy a video, and give it a track of noise."""
    path.parent.mkdir()
    with av.open(video) as source, av.open(path, "w") as film:
        pictures = film.add_stream_from_template(source.streams.video[0])
        track = film.add_stream("aac", rate=48_000)
        noise = np.random.default_rng(0).uniform(-0.1, 0.1, (2, 48_000 * source.duration // av.time_base))
        sound = av.AudioFrame.from_ndarray(noise.astype(np.float32), format="fltp", layout="stereo")
        sound.sample_rate, sound.pts = 48_000, 0
        film.mux([*track.encode(sound), *track.encode()])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = pictures
                film.mux(packet)


def main(shared_data: Path, n_trials: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        study = create_study(folder).root
        (study / "study.toml").write_text(SETTINGS)
        path = write_set(shared_data / "animal_photos", study, n_trials)
        for label in ("first time", "with the masking cached"):
            start = clocks_ms()
            simulate_rsvp_sessions([path], 8, study=study)
            _, cpu_s, wall_s = (clocks_ms() - start) / 1000
            print(f"simulating 8 x {n_trials} trials, {label}: {cpu_s:.1f} s CPU, {wall_s:.1f} s wall")

        probe = Probe(paced=False)
        run_rsvp_session([path], "01", study=study, pilot=True, display=probe.opener)
        report("RSVP between flips", probe.between_flips)
        report("RSVP between trials", probe.between_trials, skip=1)
        probe_mb = np.linspace(0, len(probe.between_flips) * 8 / 1e6, len(probe.memory_mb))
        memory_mb = (probe.memory_mb - probe_mb)[np.linspace(10, n_trials - 1, 6).astype(int)]
        print("memory from trial 10 to the last, without the probe's log (MB):", memory_mb.round(1))

        (study / "clips").mkdir()
        video = list_videos(shared_data / "video_gaze" / "videos").files[0]
        (study / "clips" / video.name).write_bytes(video.read_bytes())
        probe = Probe(paced=True)
        run_mtv_session(study / "clips", "01", "mouse", study=study, pilot=True, display=probe.opener)
        report("MTV between flips", probe.between_flips)

        (study / "study.toml").write_text(f"{SETTINGS}\nsound = true")
        write_with_sound(video, study / "films" / "film.mp4")
        probe = Probe(paced=True)
        run_mtv_session(study / "films", "02", "mouse", study=study, pilot=True, display=probe.opener)
        report("MTV with sound between flips", probe.between_flips)
        offsets_ms = list(read_shown_clips(study))[-1].viewing.frames["sound_offset_ms"]
        print(
            f"sound after its frame: {offsets_ms[0]} ms at first, then {offsets_ms.min()} to {offsets_ms.max()}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1000)
