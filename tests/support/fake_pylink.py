"""A strict stand-in for SR Research's pylink, after its documented calls and limits. It opens no socket.

Misuse raises AssertionError, which the product never catches. A lost link raises RuntimeError, as pylink does.
"""

import re
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import numpy as np

SAMPLE_TYPE, START_OF_FIXATION, MISSING_DATA, ESC_KEY, TRIAL_ERROR = 200, 7, -32768, 27, -1
SACCADE_MS = 40


class Host:
    """The tracker's PC, which outlives connections. Its clock is offset, and gains 2 ms a second."""

    def __init__(self, now_s=None):
        self.now_s = now_s
        self.files, self.messages, self.commands = {}, [], []
        self.open_file, self.link_up, self.graphics = None, True, None
        self.n_calibrations, self.drift_results, self.truncate_downloads = 0, deque(), False
        self.eyes, self.blinks_ms, self.rate_hz = ("right",), [], 1000
        # What the operator does in each setup, by default calibrate and validate; and how a key is got.
        self.in_setup, self.wait_for_key = Host.calibrate_and_validate, lambda: "space"
        self.records_camera, self.ignored_keys = False, []
        self.saccades = [(-np.inf, (400.0, 300.0))]  # the onset on the tracker's clock, and the landing point
        self.noise = np.random.default_rng(0)

    def clock_ms(self, time_s=None):
        return 7_654_321 + 1002 * (self.now_s() if time_s is None else time_s)

    def write(self, text):
        self.files[self.open_file] += b"\x18\x21" + text.encode() + b"\0"

    def calibrate(self):
        self.n_calibrations += 1
        for eye in self.eyes:
            self.write(f"!CAL CALIBRATION HV9 {self._letters()} {eye.upper():7} GOOD ")

    def calibrate_and_validate(self):
        """The right eye's error is 0.41 after the first calibration, then 0.42... The left eye's is 0.2 less."""
        self.calibrate()
        for eye in self.eyes:
            error = 0.4 + self.n_calibrations / 100 - 0.2 * (eye == "left")
            rest = "0.98 max  OFFSET 0.29 deg. 7.3,11.4 pix."
            self.write(
                f"!CAL VALIDATION HV9 {self._letters()} {eye.upper():5} GOOD ERROR {error:.2f} avg. {rest}"
            )

    def _letters(self):
        return "".join(eye[0].upper() for eye in self.eyes)

    def end_with_key(self, key):
        """The graphics never see the key that ends a screen go up, so they take its next press for the same one."""
        if key in self.graphics.keys_down:
            self.ignored_keys.append(key)
        self.graphics.keys_down.add(key)

    def plant_saccade(self, time_s, landing_px):
        self.saccades.append((self.clock_ms(time_s), landing_px))

    def sample(self, time_ms):
        index = max(i for i, (onset_ms, _) in enumerate(self.saccades) if onset_ms <= time_ms)
        (onset_ms, there), here = self.saccades[index], np.array(self.saccades[max(0, index - 1)][1])
        progress = (1 - np.cos(np.pi * min(1, (time_ms - onset_ms) / SACCADE_MS))) / 2
        gaze, pupil = tuple(here + (there - here) * progress + self.noise.normal(0, 0.1, 2)), 900.0
        if any(start <= time_ms < end for start, end in self.blinks_ms):
            gaze, pupil = (MISSING_DATA, MISSING_DATA), 0.0
        eye = SimpleNamespace(getGaze=lambda: gaze, getPupilSize=lambda: pupil)
        return SimpleNamespace(
            getTime=lambda: time_ms // 1,
            getLeftEye=lambda: eye if "left" in self.eyes else None,
            getRightEye=lambda: eye if "right" in self.eyes else None,
        )

    def open_graphics(self, graphics):
        assert self.graphics is None, "the previous graphics were not closed"
        self.graphics = graphics

    def modules(self):
        """Return what to put in `sys.modules`."""
        pylink = SimpleNamespace(
            EyeLink=lambda address: Connection(self, address),
            msecDelay=lambda duration_ms: None,
            openGraphicsEx=self.open_graphics,
            closeGraphics=lambda: setattr(self, "graphics", None),
            SAMPLE_TYPE=SAMPLE_TYPE,
            MISSING_DATA=MISSING_DATA,
        )
        graphics = SimpleNamespace(
            EyeLinkCoreGraphicsPsychoPy=lambda tracker, win, disableAudio: SimpleNamespace(keys_down=set())
        )
        return {"pylink": pylink, "EyeLinkCoreGraphicsPsychoPy": graphics}


class Connection:
    def __init__(self, host, address):
        assert address, "dummy mode proves nothing"
        if not host.link_up:
            raise RuntimeError("Could not connect to tracker")
        self.host, self.mode, self.closed = host, "idle", False
        self.trial, self.announced, self.calibrated, self.queue = None, False, False, deque()

    def _call(self, *modes):
        assert not self.closed, "call after close"
        if not self.host.link_up:
            raise RuntimeError("link terminated")
        assert not modes or self.mode in modes, f"not allowed while {self.mode}"

    def isConnected(self):
        assert not self.closed, "call after close"
        return int(self.host.link_up)

    def openDataFile(self, name):
        self._call("idle", "offline")
        assert re.fullmatch(r"[A-Z0-9_]{1,8}\.EDF", name), f"bad file name {name!r}"
        assert name not in self.host.files, "this would overwrite a recording"
        self.host.files[name], self.host.open_file = bytearray(b"SR_RESEARCH_1000FILE\n"), name
        return 0

    def setOfflineMode(self):
        self._call()
        self.mode = "offline"

    def sendCommand(self, command):
        self._call("offline")
        self.host.commands.append(command)
        name, _, value = command.partition(" = ")
        if name == "sample_rate":
            self.host.rate_hz = int(value)
        return -1 if name == "no_such_setting" else 0

    def sendMessage(self, text):
        self._call()
        assert self.host.open_file, "no data file is open"
        assert len(text) <= 120 and text.isascii() and text.isprintable(), f"bad message {text!r}"
        if text.startswith("TRIALID"):
            assert self.trial is None and self.mode == "offline", "TRIALID out of order"
            self.announced = True
        if text.startswith(("TRIAL_RESULT", "!V TRIAL_VAR")):
            assert self.trial == "stopped", f"{text} out of order"
        if text.startswith("TRIAL_RESULT"):
            self.trial, self.announced = None, False
        assert "VFRAME" not in text or self.mode == "recording", "a frame outside a recording"
        delay_ms, text = re.fullmatch(r"(?:(-?\d+) )?(.*)", text).groups()
        self.host.messages.append((self.host.clock_ms() - int(delay_ms or 0), text))
        self.host.write(text)
        return 0

    def doTrackerSetup(self):
        self._call("idle", "offline")
        assert self.host.graphics, "no calibration graphics"
        assert any(command.startswith("screen_pixel_coords") for command in self.host.commands)
        self.host.in_setup(self.host)
        self.host.end_with_key("o")
        self.mode, self.calibrated = "idle", True

    def getCalibrationMessage(self):
        self._call()
        return "validation_result: 0.00 9.99 0.00 0.00"  # the meaning of its numbers is not documented

    def doDriftCorrect(self, x, y, draw, allow_setup):
        self._call("offline")
        assert type(x) is type(y) is int and self.calibrated and self.host.graphics
        key = self.host.wait_for_key()
        assert key in ("space", "return", "escape"), "the drift check waits for ever"
        self.host.end_with_key(key)
        self.mode = "idle"
        return self.host.drift_results.popleft() if self.host.drift_results else 0

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        self._call("offline")
        assert self.calibrated and self.announced and file_samples and link_samples
        self.mode, self.trial, self.next_ms = "recording", "recording", int(self.host.clock_ms()) + 1
        self.queue = deque([START_OF_FIXATION])
        return 0

    def isRecording(self):
        assert not self.closed, "call after close"
        return 0 if self.host.link_up and self.mode == "recording" else TRIAL_ERROR

    def getNextData(self):
        self._call("recording")
        self.item = None
        if self.queue:
            return self.queue.popleft()
        if self.next_ms > self.host.clock_ms() - 2:  # samples arrive a little late
            return 0
        self.item, self.next_ms = self.host.sample(self.next_ms), self.next_ms + 1000 / self.host.rate_hz
        return SAMPLE_TYPE

    def getFloatData(self):
        self._call("recording")
        return self.item

    def trackerTimeUsec(self):
        self._call()
        return 1000 * self.host.clock_ms()

    def stopRecording(self):
        self._call("recording")
        self.mode, self.trial = "idle", "stopped"

    def closeDataFile(self):
        self._call("offline")
        self.host.open_file = None
        return 0

    def receiveDataFile(self, source, destination):
        self._call("offline")
        assert source != self.host.open_file, "the file is still open"
        if source not in self.host.files:
            raise RuntimeError("no such file")
        content = self.host.files[source]
        if self.host.records_camera:
            for name in ("0.evf", "Z.evf"):
                Path(destination).with_name(name).write_bytes(b"the camera's pictures")
        Path(destination).write_bytes(content[:30] if self.host.truncate_downloads else content)
        return len(content)

    def close(self):
        assert not self.closed, "call after close"
        self.closed = True
