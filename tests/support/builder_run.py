"""Compiling and running an exported experiment, in a PsychoPy without surpriselab. It runs on Python 3.10.

    python -m support.builder_run compile FOLDER   writes plain.py, and asking.py with a questionnaire added
    python -m support.builder_run SCRIPT PLAN.json [--pilot]

A plan has the dialog's `info`, the `log` to which each flip is added, the `size_px` of the central area to read
back, and the `steps` of `act`. With `refresh_hz`, time is simulated so that the screen has vertical sync, which
Xvfb lacks. Pixels, keys and focus are real either way.
"""

import gc
import json
import math
import os
import runpy
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path
from types import SimpleNamespace

from support.other_window import other_window

PATIENCE_FLIPS = 3000


def compile_both(folder):
    from psychopy import experiment
    from psychopy.experiment.components.keyboard import KeyboardComponent
    from psychopy.experiment.components.text import TextComponent

    def opened(name):
        loaded = experiment.Experiment()
        loaded.loadFromXML(str(folder / name))
        return loaded

    changed = opened("rsvp.psyexp")
    for name, before in (("sleep", "instructions"), ("effort", "goodbye")):
        routine = changed.addRoutine(f"ask_{name}")
        routine.addComponent(
            TextComponent(changed, routine.name, f"{name}_text", text=f"{name}?", stopVal="")
        )
        routine.addComponent(KeyboardComponent(changed, routine.name, name=name, allowedKeys="'y','n','3'"))
        changed.flow.addRoutine(routine, changed.flow.index(changed.routines[before]))
    changed.saveToXML(str(folder / "asking.psyexp"))
    for source, script in (("rsvp.psyexp", "plain.py"), ("asking.psyexp", "asking.py")):
        (folder / script).write_text(opened(source).writeScript(script), encoding="utf-8")


class SimulatedTime:
    """Takes the place of PsychoPy's clock, so that a busy computer makes no frame late."""

    def __init__(self, refresh_hz):
        from psychopy import clock
        from psychopy.hardware.keyboard import KeyboardDevice

        self.now_s, self.refresh_hz, parse = clock.getTime(), refresh_hz, KeyboardDevice.parseMessage
        clock.getTime, clock.wait = self.read, self.wait
        KeyboardDevice.parseMessage = lambda device, event: parse(device, event | {"time": self.pressed_s})
        self.pressed_s = self.now_s

    def read(self):
        self.now_s += 1e-6
        return self.now_s

    def wait(self, duration_s):
        self.now_s += duration_s

    def refresh(self):
        self.now_s = (math.floor(self.now_s * self.refresh_hz) + 1) / self.refresh_hz


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)
    time.sleep(0.03)  # Psychtoolbox hears keys on a thread of its own


def act(steps, screen, simulated):
    """Do the steps in turn. It is resumed after each flip."""
    for verb, _, what in (step.partition(" ") for step in steps):
        if verb == "see":  # wait for a text
            while what not in screen.text:
                yield
        elif verb == "picture":  # wait for the fixation cross, and then for this many changes
            while screen.text or screen.is_blank:
                yield
            for _ in range(int(what)):
                before = screen.checksum
                while screen.checksum == before:
                    yield
        elif verb == "flips":
            yield from range(int(what))
        elif verb in ("key", "keydown", "keyup"):
            if simulated:
                simulated.pressed_s = simulated.now_s
            xdotool(verb, "--delay", 0, what)
            yield
        elif verb == "focus":
            xdotool("windowfocus", "--sync", other_window() if what == "away" else screen.window)
        elif verb == "stall":
            simulated.wait(int(what) / simulated.refresh_hz)
        elif verb == "shot":
            screen.shot = what
            yield
        else:
            assert verb == "kill"
            os.kill(os.getpid(), signal.SIGKILL)
        screen.idle_flips = 0


def run(script, plan):
    import numpy as np
    from PIL import Image
    from psychopy import gui, visual
    from psychopy.visual.backends.pygletbackend import PygletBackend
    from pyglet import gl

    def dialog(dictionary, **_):
        dictionary.update(plan["info"])
        return SimpleNamespace(OK=True)

    def read_back(window, width, height):
        whole_x, whole_y = map(int, window.frameBufferSize)
        return read_pixels((whole_x - width) // 2, whole_y - (whole_y - height) // 2 - height, width, height)

    def read_pixels(left, bottom, width, height):
        pixels = np.empty((height, width, 4), np.uint8)
        gl.glReadBuffer(gl.GL_BACK)
        gl.glReadPixels(left, bottom, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[::-1, :, :3]

    def watched_swap(backend, *arguments):
        window = backend.win
        pixels = read_back(window, *plan["size_px"])
        screen.checksum, screen.is_blank = zlib.crc32(pixels.tobytes()), pixels.min() == pixels.max()
        screen.text, screen.window = "".join(texts), window.winHandle._window
        texts.clear()
        corner = int(read_pixels(30, int(window.frameBufferSize[1]) - 30, 1, 1)[0, 0, 0])
        if screen.shot:
            Image.fromarray(read_back(window, *map(int, window.frameBufferSize))).save(screen.shot)
            screen.shot = None
        print(json.dumps([screen.text, screen.checksum, gc.isenabled(), corner]), file=log)
        swap(backend, *arguments)
        if simulated:
            simulated.refresh()

    def acting_flip(window, *arguments, **options):
        flip_s = flip(window, *arguments, **options)
        screen.idle_flips += 1
        assert screen.idle_flips < PATIENCE_FLIPS, f"stuck at {screen.text!r}"
        next(actor, None)
        return flip_s

    def watched_draw(stimulus, *arguments):
        texts.append(stimulus.text)
        draw(stimulus, *arguments)

    screen, texts = SimpleNamespace(shot=None, idle_flips=0), []
    simulated = SimulatedTime(plan["refresh_hz"]) if plan.get("refresh_hz") else None
    actor, log = act(plan["steps"], screen, simulated), open(plan["log"], "w", buffering=1)  # noqa: PTH123, SIM115
    swap, flip, draw = PygletBackend.swapBuffers, visual.Window.flip, visual.TextStim.draw
    PygletBackend.swapBuffers, visual.Window.flip, visual.TextStim.draw = (
        watched_swap,
        acting_flip,
        watched_draw,
    )
    gui.DlgFromDict = dialog
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    if sys.argv[1] == "compile":
        compile_both(Path(sys.argv[2]))
    else:
        run(sys.argv[1], json.loads(Path(sys.argv[2]).read_text(encoding="utf-8")))
