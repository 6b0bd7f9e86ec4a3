"""EyeLink ASC files, as edf2asc writes them."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .asc_lines import AscLines, read_asc_lines
from .eyelink import eyelink_reading, refuse_sample_type
from .reading import Reading
from .recording import MOST_SAMPLES, Gaze, event_table, sample_table, too_many_samples

# After the eye, an event's line has its start, end and duration, and then these.
_EVENTS = {
    "EFIX": ("fixation", ("x_px", "y_px")),
    "ESACC": (
        "saccade",
        ("start_x_px", "start_y_px", "end_x_px", "end_y_px", "amplitude_deg", "peak_deg_per_s"),
    ),
    "EBLINK": ("blink", ()),
}
_LARGEST_NUMBER = 1e15  # a larger one means that the line is damaged
_EYE_LETTERS = {"L": "left", "R": "right"}


@dataclass
class _Block:
    """The samples from a START to its END, or to the next START."""

    first: int
    stop: int | None = None
    start_ms: float = 0
    eyes: tuple[str, ...] = ()
    prescaler: float = 1


def read_asc(path: Path, gzipped: bool) -> Reading:
    """Read every sample, message and finished event."""
    lines = read_asc_lines(path, gzipped)
    text = _Text()
    for line, (number, sample) in zip(lines.text, lines.places.tolist(), strict=True):
        text.read(line, number, sample)
    if name := text.off_screen.get("SAMPLES" if len(lines.widths) else "EVENTS"):
        refuse_sample_type(path, name)
    blocks = text.blocks or [_Block(0, eyes=_eyes_without_header(lines))]
    parts = [_block_samples(lines, block) for block in blocks]
    if sum(len(time_ms) * len(eyes) for time_ms, eyes in parts) > MOST_SAMPLES:
        raise too_many_samples(path)
    notes = lines.notes + text.notes(lines.values.shape[1] - sum(len(time_ms) for time_ms, _ in parts))
    resolutions = np.reshape(text.resolutions, (-1, 2))
    events = event_table([] if "EVENTS" in text.off_screen else text.events)
    text.events.clear()  # make room for the samples
    lines.text.clear()
    samples = sample_table(parts)
    del lines, parts  # they take as much memory as the samples
    return eyelink_reading("EyeLink ASC", samples, text.messages, events, resolutions, notes)


class _Text:
    """Collects what the lines other than samples say."""

    def __init__(self) -> None:
        self.off_screen: dict[str, str] = {}  # what SAMPLES or EVENTS hold, if not gaze
        self.blocks: list[_Block] = []
        self.messages: list[tuple[float, str]] = []
        self.events: list[dict] = []
        self.resolutions: list[list[float]] = []
        self.damaged_lines: list[int] = []
        self.unended = 0
        self.message_line = -1

    def read(self, line: str, number: int, sample: int) -> None:
        """Take in line `number`, which follows `sample` samples."""
        keyword, *words = line.split() or [""]
        try:
            if keyword == "MSG":
                self.messages.append((_time(words[0]), line.split(None, 2)[2].strip() if words[1:] else ""))
                self.message_line = number
            elif keyword in _EVENTS:
                self._event(keyword, words)
            elif keyword in ("START", "END", "SAMPLES", "EVENTS", "PRESCALER"):
                self._layout(keyword, words, sample)
            elif not (keyword.isalpha() and keyword.isupper()) and number == self.message_line + 1:
                self.message_line = number  # a message of several lines, such as a calibration's
            elif line[:1].isdigit():
                self.damaged_lines.append(number)
        except (ValueError, LookupError):
            self.damaged_lines.append(number)

    def _event(self, keyword: str, words: list[str]) -> None:
        kind, names = _EVENTS[keyword]
        event = {"kind": kind, "eye": _EYE_LETTERS[words[0]]}
        values = dict(zip(names, map(_number, words[4 : 4 + len(names)]), strict=True))
        self.events.append(event | values | {"onset_ms": _time(words[1]), "offset_ms": _time(words[2])})

    def _layout(self, keyword: str, words: list[str], sample: int) -> None:
        eyes = tuple(eye for eye in _EYE_LETTERS.values() if eye.upper() in words)
        block = self.blocks[-1] if self.blocks and self.blocks[-1].stop is None else None
        if keyword == "END":
            if block:
                block.stop = sample
            if "RES" in words[:-2]:
                self.resolutions.append([_number(word) for word in words[words.index("RES") + 1 :][:2]])
        elif keyword == "PRESCALER":
            if block and _number(words[0]) > 1:
                block.prescaler = _number(words[0])
        elif words[0] in ("HREF", "PUPIL"):
            self.off_screen[keyword] = words[0]
        elif keyword == "START":
            if block is not None:
                self.unended += 1
            self._open(_Block(sample, start_ms=_time(words[0]), eyes=eyes or ("unknown",)))
        elif keyword == "SAMPLES" and eyes:
            if block and block.first == sample:
                block.eyes = eyes
            else:
                self._open(_Block(sample, eyes=eyes))

    def _open(self, block: _Block) -> None:
        if self.blocks and self.blocks[-1].stop is None:
            self.blocks[-1].stop = block.first
        self.blocks.append(block)

    def notes(self, stray_samples: int) -> list[str]:
        """Say what was odd about the file."""
        notes = []
        unended = self.unended
        if self.blocks and self.blocks[-1].stop is None:
            unended += 1
        if unended:
            notes.append(
                f"{unended} recording block(s) have no END, as if cut short. Their samples were read."
            )
        if self.damaged_lines:
            count, first = len(self.damaged_lines), self.damaged_lines[0]
            notes.append(f"{count} damaged line(s) were left out; the first is line {first}.")
        if stray_samples:
            notes.append(f"{stray_samples} line(s) of numbers fit no recording block, and were left out.")
        return notes


def _number(word: str) -> float:
    value = math.nan if word == "." else float(word.replace(",", "."))
    if abs(value) > _LARGEST_NUMBER:
        raise ValueError(word)
    return value


def _time(word: str) -> float:
    if math.isnan(time_ms := _number(word)):
        raise ValueError(word)
    return time_ms


def _eyes_without_header(lines: AscLines) -> tuple[str, ...]:
    """Tell the eyes of a samples-only export: its status field has five marks for two eyes, three for one."""
    status = [word for word in lines.first_line.split()[1:] if len(word) > 2 and not word.strip(b".ICR")]
    binocular = len(status[0]) == 5 if status else len(lines.widths) and np.median(lines.widths) == 7
    return ("left", "right") if binocular else ("unknown",)


def _block_samples(lines: AscLines, block: _Block) -> tuple[np.ndarray, dict[str, Gaze]]:
    rows = slice(block.first, block.stop)
    values = lines.values[:, rows]
    fits = (lines.widths[rows] >= 1 + 3 * len(block.eyes)) & (values[0] >= block.start_ms - 1000)
    if not fits.all():
        values = values[:, fits]
    if block.prescaler != 1:
        values[[1, 2, 4, 5]] /= block.prescaler
    time_ms = values[0]
    time_ms[1:][time_ms[1:] == time_ms[:-1]] += 0.5  # at 2,000 Hz, two samples share each millisecond
    return time_ms, {
        eye: tuple(values[1 + 3 * index : 4 + 3 * index]) for index, eye in enumerate(block.eyes)
    }
