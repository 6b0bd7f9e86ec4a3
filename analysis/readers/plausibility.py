"""The one check that what was read could have come from an eye tracker.

It is meant to catch a file that was misread, never one that is merely poor: infants look away for half of a
recording, and trackers lose the eye for most of one.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arguments import argument
from ...core.errors import InputError
from .coordinates import GazeOptions, holds_degrees
from .excerpt import Excerpt, excerpt_of
from .reading import CENTRE, TOP_LEFT, Reading
from .recording import Recording, Size, refuse_fixations
from .time_units import usual_step
from .unit_guess import LARGEST_FRACTION

_SLOWEST_HZ, _FASTEST_HZ = 4.9, 10_000
_FEWEST_FOR_RATE = 8
_FEWEST_FOR_POSITIONS = 30
_STAMPS_FOR_RATE = 100_000
_LARGE_SCREEN_PX = (2560, 1440)


def check_plausible(path: Path, reading: Reading, options: GazeOptions) -> Recording:
    """Return the recording, with a note if much of its gaze is off the screen; or refuse it with the cause."""
    recording = reading.recording
    excerpt = excerpt_of(recording.samples)
    parts = [part for part in recording.by_observer().values() if len(part.samples)]
    if parts:
        _check_rate(path, reading, max(parts, key=lambda part: len(part.samples)), excerpt)
    for part in parts:
        _check_event_times(path, part, reading.separate_marks)
    if len(excerpt.positions) < _FEWEST_FOR_POSITIONS or holds_degrees(reading):
        return recording
    off_share = 1 - _share_on_screen(excerpt.positions, recording.screen_px) if recording.screen_px else 0
    if not reading.converted and not (options.origin and options.units):
        if options.origin is None:
            _check_origin(path, reading, excerpt.positions)
        if options.units is None:
            _check_units(path, reading, excerpt)
        _check_on_screen(path, reading, off_share)
    if off_share > 0.5:
        note = f"{off_share:.0%} of the gaze is off the screen. Check the screen's size, the origin and the units."
        return replace(recording, notes=(*recording.notes, note))
    return recording


def _check_rate(path: Path, reading: Reading, longest: Recording, excerpt: Excerpt) -> None:
    first = longest.samples.head(_STAMPS_FOR_RATE)
    time_ms = first["time_ms"][first["eye"] == first["eye"].mode()[0]].to_numpy()
    if len(time_ms) < _FEWEST_FOR_RATE:
        return
    # Averaging over several samples evens out stamps that were rounded or came in bursts. Pauses lengthen
    # that average, so the test for too slow a rate also looks at the usual single step.
    span = min(10, len(time_ms) - 1)
    even_step_ms = np.median(time_ms[span:] - time_ms[:-span]) / span
    step_ms = min(even_step_ms, usual_step(time_ms))
    if step_ms > 1000 / _SLOWEST_HZ:
        raise InputError(
            f"{path}: has {1000 / step_ms:.2g} samples a second, which is too few for an eye tracker. If its rows "
            "are fixations, export the samples. Otherwise check the unit of its time stamps."
        )
    if even_step_ms < 1000 / _FASTEST_HZ:
        raise InputError(
            f"{path}: has over {_FASTEST_HZ:,} samples a second, which is too many for an eye tracker. "
            "Check the unit of its time stamps: seconds belong in a column named time_s."
        )
    # If the unit was guessed, fixations 0.3 s apart pass for samples 0.3 ms apart. Their large jumps give them away.
    if reading.guessed_time_unit and even_step_ms < 0.9 and len(steps := excerpt.known_steps()):
        spread = np.hypot(*excerpt.positions.std(axis=0))
        if spread > 30 and np.median(np.hypot(*steps.T)) > 0.3 * spread:
            refuse_fixations(path)


def _check_event_times(path: Path, part: Recording, from_another_file: bool) -> None:
    """Refuse events, or else messages, that are on another clock than the samples.

    Messages from the calibration come before the samples, and an export may cover only part of a recording.
    """
    first_ms, last_ms = part.samples["time_ms"].iloc[[0, -1]]
    if len(part.events):
        name, time_ms, least_share = "events", part.events["onset_ms"], 0.5
    else:
        name, time_ms, least_share = "messages", part.messages["time_ms"], 0
    before_ms, after_ms = (600_000, 10_000) if from_another_file else (3_600_000, 3_600_000)
    if len(time_ms) and time_ms.between(first_ms - before_ms, last_ms + after_ms).mean() <= least_share:
        cure = "Correct OnsetSource in _physioevents.json" if from_another_file else "Export the file again"
        raise InputError(
            f"{path}: its {name} run from {time_ms.min():.0f} to {time_ms.max():.0f} ms, outside its samples, "
            f"which run from {first_ms:.0f} to {last_ms:.0f} ms. {cure}, so that both are on one clock."
        )


def _share_on_screen(positions_px: np.ndarray, screen_px: Size) -> float:
    return float(((positions_px >= 0) & (positions_px <= screen_px)).all(axis=1).mean())


def _check_origin(path: Path, reading: Reading, positions_px: np.ndarray) -> None:
    """Refuse gaze that would fit the screen much better from the centre than from the top left, or the reverse."""
    screen_px = reading.recording.screen_px or _LARGE_SCREEN_PX
    centre_px = np.array(screen_px) / 2
    if reading.origin == CENTRE:
        from_top_left = (positions_px - centre_px) * [1, -1]
        fit = _share_on_screen(from_top_left, screen_px)
        if fit > 0.95 and _share_on_screen(positions_px, screen_px) < 0.6:
            raise InputError(
                f"{path}: gaze should be counted from the screen's centre, but seems to be counted from a corner. "
                f"Say which is right, with {argument('origin', 'top-left')} or {argument('origin', 'centre')}."
            )
    elif reading.origin == TOP_LEFT:
        is_negative = positions_px < 0
        all_around = is_negative.mean(axis=0).min() > 0.25
        # Counted from the centre, such fractions would be PsychoPy's norm units, in which the screen is 2 wide.
        from_centre = positions_px / (2 if reading.units == "fraction" else 1) + centre_px
        fits_centre = _share_on_screen(from_centre, screen_px) > 0.9
        if reading.from_tracker:
            is_centred = all_around and fits_centre and reading.units == "pix"
        else:
            is_centred = all_around or (fits_centre and is_negative.any(axis=1).mean() > 0.2)
        if is_centred:
            raise InputError(
                f"{path}: {is_negative.any(axis=1).mean():.0%} of the gaze is left of or above the screen, so its "
                f"origin seems to be the centre. Give {argument('origin', 'centre')} (y points up, as in PsychoPy) "
                f"or {argument('origin', 'centre-down')}, with {argument('screen_px')} and {argument('units')}. "
                f"If the top left is right, give {argument('origin', 'top-left')}."
            )


def _check_units(path: Path, reading: Reading, excerpt: Excerpt) -> None:
    """Refuse "pixels" that all lie very near the origin: they must be in larger units, such as fractions."""
    origin, screen_px = reading.origin or TOP_LEFT, reading.recording.screen_px or (0, 0)
    from_origin = excerpt.positions - np.multiply(screen_px, [origin.x_share, origin.y_share])
    moves = len(np.unique(from_origin[:, 0])) > 10
    if reading.units == "pix" and moves and np.quantile(np.abs(from_origin), 0.9) <= LARGEST_FRACTION:
        raise InputError(
            f"{path}: gaze stays within 2 pixels of the origin, so its units cannot be pixels. "
            f"Give {argument('units', 'fraction')}, height, norm or deg, with {argument('screen_px')}."
        )


def _check_on_screen(path: Path, reading: Reading, off_share: float) -> None:
    if reading.recording.screen_px and off_share > (0.95 if reading.from_tracker else 0.7):
        width, height = reading.recording.screen_px
        raise InputError(
            f"{path}: {off_share:.0%} of the gaze is off the screen of {width}x{height} pixels, when read in "
            f"{reading.units} units. Check {argument('screen_px')}, or give the file's {argument('origin')} "
            f"and {argument('units')}. If the recording is "
            "just poor, give both to have it read as it is."
        )
