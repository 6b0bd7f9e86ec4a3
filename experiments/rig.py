"""The rig check: measuring a display, and judging whether it may be used on a participant."""

import importlib.metadata
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..core.arguments import argument
from ..core.errors import InputError, SurpriselabError
from ..stimuli.rsvp.timing import pictures_ms
from ..study.screen import Screen
from ..study.settings import Settings, default_settings
from .display.interface import Display, no_garbage_collection
from .display.refresh_rate import PILOT_HZ, RATE_TOLERANCE, UNSTEADY_CURE, NoVsync, measure_refresh

_MIN_FREE_MB = 200
_KEY_TIMEOUT_S = 10
_CLASHING_PACKAGES = [("psychopy", "psychopy-lib"), ("opencv-python", "opencv-python-headless")]
_CLASHING_PACKAGES += [("opencv-contrib-python", "opencv-python-headless"), ("pylink", "sr-research-pylink")]


class RigError(SurpriselabError):
    """The rig cannot show the stimuli as the study asks."""


@dataclass(frozen=True)
class Finding:
    """One line of the rig check. Unless all is well, `text` says what to change."""

    topic: str
    level: Literal["ok", "note", "fail"]
    text: str

    def line(self) -> str:
        """Return the finding as a line of a report."""
        return f"{self.level.upper():5} {self.topic:11} {self.text}"


@dataclass(frozen=True)
class Rig:
    """A measured display. Without vertical sync, `refresh_hz` is the rate at which a pilot is paced."""

    screen: Screen
    refresh_hz: float
    vsync: bool
    findings: tuple[Finding, ...]

    def refreshes_each(self, rate_hz: float) -> int:
        """Return the whole number of refreshes that comes closest to one picture at `rate_hz`."""
        return max(1, round(self.refresh_hz / rate_hz))

    def gives(self, rate_hz: float) -> bool:
        """Tell whether pictures at `rate_hz` last a whole number of refreshes."""
        return abs(self.refresh_hz / self.refreshes_each(rate_hz) / rate_hz - 1) <= RATE_TOLERANCE

    def with_findings(self, *more: Finding) -> "Rig":
        """Return this rig with further findings."""
        return replace(self, findings=tuple(dict.fromkeys((*self.findings, *more))))

    def require(self) -> None:
        """Refuse the rig, with the first thing to change, if any finding is a failure."""
        for finding in self.findings:
            if finding.level == "fail":
                raise RigError(
                    f"The rig check failed. {finding.text} "
                    f"To try things out regardless, run with {argument('pilot', True)}; that data is not analysed."
                )

    def record(self) -> dict[str, Any]:
        """Return what a session stores about its rig."""
        return asdict(self)


def measure_rig(display: Display, settings: Settings | None = None, *, duration_s: float = 2) -> Rig:
    """Measure a display's refresh rate, and test its vertical sync, pixels and geometry.

    A display without vertical sync is paced by the clock from here on.

    Parameters
    ----------
    display
        An open display.
    settings
        A study's settings, for the screen's width and distance.
    duration_s
        How long to measure.

    Returns
    -------
    Rig
        Call its `require` before a participant starts: it refuses a rig that failed a test.

    Examples
    --------
    >>> from surpriselab import experiments, study
    >>> with experiments.open_display(study.open_study("mtv_study").settings.screen, windowed=True) as display:
    ...     rig = experiments.measure_rig(display)
    >>> round(rig.refresh_hz), rig.vsync
    (60, True)
    """
    settings = settings or default_settings()
    keys = [(f"keys.{role} is", name) for role, name in settings.keys.model_dump().items()]
    keys += [
        (f"rsvp.{role} has", name) for role, names in settings.rsvp.answer_keys.items() for name in names
    ]
    for setting, name in keys:
        if name not in display.key_names:
            valid = ", ".join(sorted(display.key_names))
            raise InputError(f"study.toml: {setting} {name!r}, which is no key. Valid: {valid}.")
    texts = [*settings.rsvp.text.model_dump().values(), *settings.mtv.text.model_dump().values()]
    for text in (*texts, settings.screen.focus_notice):
        if not text.isascii():
            display.text(text)  # so that a missing font is refused now, not at the first break
    width_cm = settings.screen.width_cm
    screen = Screen(
        *display.size_px,
        width_cm and width_cm * display.size_px[0] / display.monitor_width_px,  # a pilot's window is smaller
        settings.screen.distance_cm,
    )
    refresh_hz, timing = _measure_refresh(display, duration_s)
    if refresh_hz is None:
        display.pace(PILOT_HZ)
    findings = (*timing, _pixels(display, screen), _pixel_ratio(display), _geometry(screen))
    return Rig(screen, refresh_hz or PILOT_HZ, refresh_hz is not None, findings)


def _measure_refresh(display: Display, duration_s: float) -> tuple[float | None, list[Finding]]:
    """Return the refresh rate, or None without vertical sync, and the findings on timing."""
    try:
        with no_garbage_collection():
            measured = measure_refresh(display.flip, display.wait, duration_s)
    except NoVsync as problem:
        return None, [Finding("vsync", "fail", str(problem))]
    text = f"{measured.rate_hz:.2f} Hz, {measured.faults}"
    if measured.is_steady:
        refresh = Finding("refresh", "ok", text)
    else:
        refresh = Finding("refresh", "fail", f"The refresh is unsteady: {text} {UNSTEADY_CURE}")
    return measured.rate_hz, [Finding("vsync", "ok", "Flips wait for the screen."), refresh]


def _pixels(display: Display, screen: Screen) -> Finding:
    size_px = (255, 127)  # odd, to catch half-pixel shifts and padded rows
    noise = np.random.default_rng(0).integers(0, 256, (*size_px[::-1], 3), np.uint8)
    rectangle = screen.centred(size_px)
    picture = display.new_picture(size_px, rectangle)
    picture.load(noise)
    picture.draw()
    wrong = (display.read_back(rectangle) != noise).any(axis=2).mean()
    display.clear()
    if wrong:
        cure = "Turn off anti-aliasing and image enhancement in the graphics driver."
        return Finding("pixels", "fail", f"{wrong:.1%} of a test picture's pixels came back changed. {cure}")
    return Finding("pixels", "ok", "A test picture came back bit for bit.")


def _pixel_ratio(display: Display) -> Finding:
    if display.pixel_ratio == 1:
        return Finding("HiDPI", "ok", "The system does not scale the window.")
    return Finding(
        "HiDPI",
        "note",
        f"The system scales by {display.pixel_ratio:g}. Sizes are in hardware pixels, so pictures look "
        "small: set their width in degrees, and avoid 'scaled' resolutions, which resample them.",
    )


def _geometry(screen: Screen) -> Finding:
    size = f"{screen.width_px}x{screen.height_px} px"
    if screen.measured:
        return Finding("screen", "ok", f"{size}, {screen.px_per_deg:.1f} px a degree.")
    cure = "Set width_cm and distance_cm in study.toml, so that sizes in degrees are on record."
    return Finding("screen", "note", f"{size}, of unknown size. {cure}")


def check_rsvp_rate(rig: Rig, rate_hz: float) -> Finding:
    """Judge whether each picture can last a whole number of refreshes."""
    count = rig.refreshes_each(rate_hz)
    given = f"{count} refreshes at {rig.refresh_hz:.1f} Hz last {1000 * count / rig.refresh_hz:.1f} ms"
    if rig.gives(rate_hz):
        return Finding("RSVP rate", "ok", f"{given}.")
    return Finding(
        "RSVP rate",
        "fail",
        f"{given}, not {pictures_ms(rate_hz):.1f} ms. Set the display to a multiple of {rate_hz:g} Hz, "
        f"or accept that with rate_hz = {rig.refresh_hz / count:.2f} in study.toml.",
    )


def check_duration(rig: Rig, column: str, duration_ms: float) -> Finding:
    """Judge whether a set's `picture_ms` or `blank_ms` is a whole number of refreshes, to the nearest millisecond."""
    count = rig.refreshes_each(1000 / duration_ms)
    shown_ms = 1000 * count / rig.refresh_hz
    given = f"{count} refreshes at {rig.refresh_hz:.1f} Hz last {shown_ms:.1f} ms"
    if rig.gives(1000 / duration_ms) or abs(shown_ms - duration_ms) <= 0.5:
        return Finding("RSVP rate", "ok", f"{given}.")
    return Finding(
        "RSVP rate",
        "fail",
        f"The set has a {column} of {duration_ms:g}, but {given}. Use multiples of {1000 / rig.refresh_hz:.2f} ms "
        "in the set, or change the display's rate.",
    )


def check_video_rate(rig: Rig, rate_hz: float, *, allow_uneven: bool) -> Finding:
    """Judge whether all frames of a video can be shown for equally long."""
    given = f"Video at {rate_hz:.4g} frames a second on a display at {rig.refresh_hz:.1f} Hz"
    if rig.gives(rate_hz):
        return Finding("video rate", "ok", f"{given} is even.")
    fewest = int(rig.refresh_hz / rate_hz)
    effect = (
        f"frames stay for {fewest} or {fewest + 1} refreshes" if fewest else "some frames are never shown"
    )
    given = f"{given} is uneven: {effect}."
    cure = f"set the display to a multiple of {rate_hz:.4g} Hz"
    if allow_uneven:
        return Finding("video rate", "note", f"{given} Each flip is recorded. For even frames, {cure}.")
    override = "Accept that with allow_uneven_frames = true in study.toml"
    return Finding("video rate", "fail", f"{given} {override}, or {cure}.")


def check_disk(folder: Path) -> Finding:
    """Judge whether the disk has room for a session's records."""
    free_mb = shutil.disk_usage(folder).free / 1e6
    if free_mb < _MIN_FREE_MB:
        return Finding("disk", "fail", f"Only {free_mb:.0f} MB are free where the study is. Make room there.")
    return Finding("disk", "ok", f"{free_mb / 1000:.1f} GB free.")


def check_packages() -> Finding:
    """Look for installed packages that overwrite each other's files."""
    names = {(package.name or "").lower().replace("_", "-") for package in importlib.metadata.distributions()}
    clashes = [" and ".join(pair) for pair in _CLASHING_PACKAGES if names.issuperset(pair)]
    if clashes:
        cure = "Install surpriselab in an environment of its own."
        return Finding("packages", "note", f"These overwrite each other: {'; '.join(clashes)}. {cure}")
    return Finding("packages", "ok", "No two fill the same folder.")


def check_keys(display: Display, settings: Settings) -> Finding:
    """Ask for each of the participant's keys in turn."""
    answers = [name for names in settings.rsvp.answer_keys.values() for name in names or "12"]
    for name in dict.fromkeys((settings.keys.yes, settings.keys.no, *answers, settings.keys.proceed)):
        request = display.text(f"Keyboard test\n\nPress {name.upper()}")
        end_s, seen = display.now_s() + _KEY_TIMEOUT_S, set()
        while name not in seen:
            if display.now_s() > end_s or "escape" in seen:
                if seen:
                    cure = (
                        f"These did: {', '.join(sorted(seen))}. Keys may go by their place on a US keyboard: "
                        "name them so in study.toml."
                    )
                else:
                    cure = (
                        "Click on the window, then press it. On macOS, allow the terminal Input Monitoring."
                    )
                return Finding("keys", "fail", f"The key {name!r} did not arrive. {cure}")
            request.draw()
            display.flip()
            seen.update(press.name for press in display.presses())
    return Finding("keys", "ok", f"All arrived, through {display.facts['keyboard']}.")
