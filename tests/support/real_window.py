"""Sessions in a real PsychoPy window, with real key presses, reading the screen back before every flip.

Run under Xvfb as `python -m support.real_window STUDY`, it writes what it saw to STUDY/seen.json. With `blink`
after that, it runs only the session of STUDY/../blink, and is killed in the middle.
"""

import json
import os
import signal
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from support.fake_pylink import Host
from support.lab import frame_number
from support.serial_loop import serial_line
from surpriselab.experiments.psychopy_display import open_display
from surpriselab.study.folder import open_study
from surpriselab.study.screen import Rectangle, Screen
from surpriselab.workflows import run_mtv_session, run_rsvp_session


def xdotool(*arguments):
    subprocess.run(["xdotool", *arguments], check=True)


def watched(size_px, on_flip, key_for):
    """Return an opener of displays that report each flip, and get a key when they show a new text."""

    @contextmanager
    def opener(settings, windowed):
        with open_display(settings, windowed=windowed) as display:
            flip, text, drawn, previous = display.flip, display.text, [], []
            rectangle = Screen(*display.size_px).centred(size_px)

            class Text:
                def __init__(self, words):
                    self.words, self.stimulus = words, text(words)

                def draw(self):
                    self.stimulus.draw()
                    drawn.append(self.words)

            def watched_flip():
                pixels = None if drawn else display.read_back(rectangle)
                flip_s = flip()
                on_flip(display, pixels, flip_s)
                if drawn and drawn != previous and (key := key_for(drawn[0])):
                    xdotool("key", "--delay", "0", key)
                previous[:] = drawn
                drawn.clear()
                return flip_s

            display.flip, display.text = watched_flip, Text
            xdotool("mousemove", "300", "200")
            yield display

    return opener


def rsvp(study):
    checksums, answers = [], iter("ynyy")

    def on_flip(display, pixels, flip_s):
        checksums.append(None if pixels is None else zlib.crc32(pixels.tobytes()))

    def key_for(text):
        return next(answers, "Escape") if text.startswith("Animal?") else "space"

    run_rsvp_session(
        [study / "set.csv"], "01", study=study, pilot=True, display=watched((384, 256), on_flip, key_for)
    )
    return checksums


def blink(study, keys):
    """Answer two questions a trial, and be killed when the keys run out. Log each flip, and the codes before it."""
    keys = iter(keys)

    def key_for(text):
        return (
            "space"
            if "Press" in text or "?" not in text
            else next(keys, None) or os.kill(os.getpid(), signal.SIGKILL)
        )

    with serial_line() as line, (study.parent / "flips.jsonl").open("a", buffering=1) as log:

        def on_flip(display, pixels, flip_s):
            print(
                json.dumps([line.received(), None if pixels is None else zlib.crc32(pixels.tobytes())]),
                file=log,
            )

        rsvp = "pause_ms = 0\npractice_trials = 0\nquestion = 'confidence'"
        (study / "study.toml").write_text(f"[rsvp]\n{rsvp}\n[triggers]\nserial_port = '{line.port}'")
        display = watched((64, 48), on_flip, key_for)
        run_rsvp_session(
            study / "set.csv", "01", study=study, pilot=True, display=display, confirm_resume=bool
        )


def taps(study):
    """Tap keys between polls, and hold one across several; also read the mouse, and an enlarged white square."""
    with open_display(open_study(study).settings.screen, windowed=False) as display:
        enlarged = display.new_picture((4, 4), Rectangle(0, 0, 64, 64))
        enlarged.load(np.full((4, 4, 3), 255, np.uint8))
        enlarged.draw()
        darkest = int(display.read_back(Rectangle(0, 0, 64, 64)).min())
        display.flip()
        xdotool("mousemove", "200", "100")
        names = []
        for action in [("key", "--delay", "0", "y", "n")] * 10 + [("keydown", "f"), ("keyup", "f")]:
            xdotool(*action)
            time.sleep(0.02)
            names += [press.name for press in display.presses()]
        time.sleep(0.3)
        display.flip()
        return {
            "names": names + [press.name for press in display.presses()],
            "mouse": list(display.mouse_px()),
            "darkest": darkest,
        }


def mtv(study):
    host, flips = Host(), []
    sys.modules.update(host.modules())

    def on_flip(display, pixels, flip_s):
        host.now_s, frame = display.now_s, frame_number(pixels)
        flips.append((host.clock_ms(flip_s), frame))
        if frame is not None and frame < 50 and host.clock_ms() > host.saccades[-1][0] + 300:
            host.plant_saccade(display.now_s() + 0.005, (250.0 + 120 * (len(host.saccades) % 2), 240.0))
        if frame == 20 and flips[-2][1] != 20:
            time.sleep(0.08)

    display = watched((64, 48), on_flip, lambda text: "space")
    summary = run_mtv_session(study / "clips", "01", "eyelink", study=study, pilot=True, display=display)
    return {
        "flips": flips,
        "onsets_ms": [onset for onset, _ in host.saccades[1:]],
        "problem": summary.problem,
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if sys.argv[2:] == ["blink"]:
        blink(folder.parent / "blink", "162")
    blink(folder.parent / "blink", "5346")
    (folder / "seen.json").write_text(
        json.dumps({"rsvp": rsvp(folder), "mtv": mtv(folder), "taps": taps(folder)})
    )
