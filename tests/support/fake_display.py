"""A display on a clock of its own, with a participant in front of it."""

import math
from contextlib import nullcontext
from unittest.mock import MagicMock

import numpy as np

from surpriselab.experiments import psychopy_display
from surpriselab.experiments.display.focus import Focus
from surpriselab.experiments.display.interface import KeyPress
from surpriselab.experiments.mtv import playback


class FakePicture:
    def __init__(self, display, rectangle):
        self.display, self.rectangle, self.pixels = display, rectangle, None

    def load(self, pixels):
        self.pixels = pixels

    def draw(self):
        self.display.drawn.append(self)


class FakeText(str):
    def draw(self):
        self.display.drawn.append(self)


def willing(text):
    """Answer yes to every question, and go on from every other screen."""
    return "y" if text.startswith("Animal?") else "space"


class FakeDisplay:
    """Flips land on the refresh, except that flip number n misses `drops(n)` refreshes first.

    `participant(text)` names the key to press, if any, at each flip that shows text. `watch(display)` is
    called after every flip, with `shown` holding what it showed.
    """

    window = None
    pixel_ratio = 1.0
    key_names = frozenset({"space", *"bcfjny123456789"})

    def __init__(
        self, refresh_hz=60, *, vsync=True, drops=None, jitter_ms=0.0, participant=willing, watch=None
    ):
        self.size_px, self.monitor_width_px = (800, 600), 800
        self.facts = {"keyboard": "a fake keyboard"}
        self.refresh_hz, self.vsync, self.jitter_ms = refresh_hz, vsync, jitter_ms
        self.drops, self.participant, self.watch = drops or (lambda flip: 0), participant, watch
        self.time_s, self.n_flips, self.draw_s = 100.0, 0, 0.001
        self.drawn, self.shown, self.pending = [], [], []
        self.focus = Focus()
        self.generator = np.random.default_rng(0)

    def opener(self, settings, windowed):
        return nullcontext(self)

    def now_s(self):
        return self.time_s

    def wait(self, duration_s):
        self.time_s += max(0, duration_s)

    def pace(self, refresh_hz):
        self.vsync, self.refresh_hz = True, refresh_hz

    def flip(self):
        self.time_s += self.draw_s
        if self.vsync:
            refresh = math.ceil(self.time_s * self.refresh_hz) + self.drops(self.n_flips)
            self.time_s = refresh / self.refresh_hz + self.jitter_ms * self.generator.random() / 1000
        self.n_flips += 1
        self.shown, self.drawn = self.drawn, []
        if self.watch:
            self.watch(self)
        if self.shown and isinstance(self.shown[0], str) and (key := self.participant(self.shown[0])):
            self.press(key)
        return self.time_s

    def press(self, key):
        if key == "escape" or not self.focus.is_away:
            self.pending.append(KeyPress(key, self.time_s))

    def presses(self):
        pending, self.pending = self.pending, []
        return pending

    def forget_keys(self):
        self.pending = []

    def clear(self):
        self.drawn = []

    def new_picture(self, size_px, rectangle):
        return FakePicture(self, rectangle)

    def text(self, text):
        shown = FakeText(text)
        shown.display = self
        return shown

    def read_back(self, rectangle):
        return self.drawn[-1].pixels

    def show_pointer(self):
        pass

    def mouse_px(self):
        return 300.0, 200.0

    @property
    def pixels(self):
        """The picture on the screen, if there is one."""
        return getattr(self.shown[0], "pixels", None) if self.shown else None


def use_in_place_of_psychopy(monkeypatch, **options):
    """Make `open_display` give a `FakeDisplay`, for code that is not handed a display, such as the commands."""

    monkeypatch.setattr(psychopy_display, "_psychopy", lambda module: MagicMock())
    monkeypatch.setattr(psychopy_display, "_open_window", lambda number, windowed: MagicMock())
    monkeypatch.setattr(psychopy_display, "PsychoPyDisplay", lambda window, font: FakeDisplay(**options))
    monkeypatch.setattr(playback, "AHEAD_FRAMES", 200)  # no decoder keeps up with a fake clock


def press_what_is_asked(text):
    return text.split()[-1].lower()
