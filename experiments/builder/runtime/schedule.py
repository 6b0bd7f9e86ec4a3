"""What each refresh of a stream shows, and what its flip times say afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .timing import judge_stream

FIXATION, BLANK = -1, -2


@dataclass(frozen=True)
class Schedule:
    """A stream of `n_pictures`, with all its durations in refreshes."""

    n_pictures: int
    before: int
    picture: int
    blank: int
    after: int

    def screens(self) -> list[int]:
        """Return what to draw at each refresh: a picture's index, `FIXATION` or `BLANK`."""
        screens = [FIXATION] * self.before
        for index in range(self.n_pictures):
            screens += [index] * self.picture + [BLANK] * self.blank
        return screens + [FIXATION] * self.after

    def timing_columns(
        self, times_s: Sequence[float], refresh_hz: float, focus_position: int | None
    ) -> dict[str, object]:
        """Judge a stream from the time of every flip. `focus_position` is the target's or the decoy's, from 1."""
        flips_s, each = np.array(times_s), self.picture + self.blank
        starts = self.before + each * np.arange(self.n_pictures + 1)
        positions = [focus_position] if focus_position else []
        _, late_frames, verdict = judge_stream(flips_s, starts, refresh_hz, positions)
        flips_ms = (1000 * (flips_s - flips_s[self.before])).round(3)
        columns = {
            "timing": verdict,
            "late_frames": late_frames,
            "flips_ms": flips_ms[starts].tolist(),
        }
        if self.blank:
            columns["offsets_ms"] = flips_ms[starts[:-1] + self.picture].tolist()
        return columns
