"""Gathering one clip's flips and gaze on the tracker's clock, so that they are kept however the clip ends."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ...core.files import write_text
from ...core.tables import table_text
from ...study.mtv.records import record_viewing
from ...study.mtv.viewings import Viewing, ViewingLog
from ...study.record_formats import Entry
from ...study.sessions import Session
from ..display.focus import Focus
from ..trackers.sample_checks import SAMPLE_COLUMNS, missing_columns, wrong_units
from ..trackers.tracker import Tracker, TrackerError
from .playback import ShownFrame

_CLOCK_READINGS = 9
_SAVE_EVERY_S = 0.5  # also the most gaze that is lost if the process is killed
_NO_SAMPLES = {"time_ms": np.zeros(0), "eye": np.zeros(0, "U1")}


class ClipRecorder:
    """Records the flips and gaze of one clip.

    Make one once the tracker has started. Call `read_clocks`, then `begin` before the first flip, and `close`
    at the end.
    """

    def __init__(
        self, tracker: Tracker, session: Session, sitting: Entry, start: Entry, focus: Focus
    ) -> None:
        self._tracker, self._session, self._sitting, self._start = tracker, session, sitting, start
        self._focus, self._focus_mark = focus, focus.mark()
        self._is_resumable = session.joined(start).get("resumable", False)
        self._log = ViewingLog(session, start | {"sitting_id": sitting["sitting_id"]})
        self._frames: list[ShownFrame] = []
        self._clocks: list[tuple[float, float]] = []
        self._n_logged, self._end_s, self._is_complete = 0, 0.0, False

    def read_clocks(self) -> None:
        """Note the same instant on the display's clock and the tracker's.

        The clocks are read several times, and the reading with the shortest round trip is kept.
        """
        now_s, now_ms = self._tracker.display.now_s, self._tracker.now_ms
        readings = [(now_s(), now_ms(), now_s()) for _ in range(_CLOCK_READINGS)]
        before_s, tracker_ms, after_s = min(readings, key=lambda reading: reading[2] - reading[0])
        self._clocks.append(((before_s + after_s) / 2, tracker_ms))

    def begin(self) -> None:
        """Enter the clip in the journal. From now on it is not shown again."""
        self._start = self._start | {"sample_rate_hz": self._tracker.sample_rate_hz}
        self._session.append(self._sitting, self._start)

    def give_up(self) -> None:
        """Enter in the journal that the rest of the clip is not to be shown."""
        self._session.append(self._sitting, self._start | {"event": "end", "resumable": False})

    def after_flip(self, frame: ShownFrame | None, flip_s: float) -> None:
        """Note a flip and its new frame, if it has one, and collect the tracker's samples."""
        self._end_s = flip_s + 1 / self._tracker.rig.refresh_hz
        if frame is not None:
            self._frames.append(frame)
            self._tracker.frame_shown(frame.frame, flip_s)
        self._tracker.poll()
        if flip_s - self._clocks[-1][0] > _SAVE_EVERY_S:
            self.read_clocks()
            samples = self._tracker.new_samples()
            if samples is not None or self._is_resumable:  # the frames alone tell where to go on
                timed = self._timed(self._frames[self._n_logged :])
                self._log.add(*timed, _NO_SAMPLES if samples is None else samples)
                self._n_logged = len(self._frames)

    def after_last_flip(self, end_s: float) -> None:
        """Note the flip that took the last frame away."""
        self._end_s, self._is_complete = end_s, True
        self._tracker.frame_shown(None, end_s)

    def close(self) -> None:
        """Stop the tracker, and store whatever was shown and recorded."""
        try:
            with suppress(TrackerError):  # the link may be why the clip ended
                self.read_clocks()
            samples = self._tracker.stop(completed=self._is_complete)
        finally:
            self._log.close()
        if self._frames and len(samples):
            self._require_columns(samples)
            frames, end_ms = self._timed(self._frames)
            viewing = Viewing(pd.DataFrame(frames), end_ms, samples)
            entry = self._start | {"sample_rate_hz": self._tracker.sample_rate_hz}
            if self._focus.was_away_since(self._focus_mark):
                entry["focus_lost"] = True
            record_viewing(self._session, self._sitting, entry, viewing, cut_short=not self._is_complete)
            if self._is_complete and not self._tracker.simulated and (problem := wrong_units(viewing)):
                raise TrackerError(f"The tracker {self._tracker.name!r} cannot be right. {problem}")
        elif self._is_complete:
            raise TrackerError(f"The {self._tracker.name} sent no samples during a clip. Check its settings.")

    def _require_columns(self, samples: pd.DataFrame) -> None:
        """Refuse samples that cannot be stored as a clip, but keep them as they are."""
        if missing := missing_columns(samples):
            path = self._session.folder / f"samples_sitting-{self._sitting['number']}.csv"
            write_text(path, table_text(samples))
            raise TrackerError(
                f"The tracker {self._tracker.name!r} gave samples without {', '.join(missing)}. Its stop must return "
                f"the columns {', '.join(SAMPLE_COLUMNS)}. This clip cannot be analysed; its samples are in {path}."
            )

    def _timed(self, frames: list[ShownFrame]) -> tuple[dict[str, np.ndarray], float]:
        """Return the columns of `Viewing.frames`, and when the last frame went or is due to go."""
        frame, video_ms, flip_s, late, sound_offset_ms = np.reshape(frames, (-1, len(ShownFrame._fields))).T
        columns = {"frame": frame.astype(int), "video_ms": video_ms, "flip_ms": self._to_tracker_ms(flip_s)}
        columns["late_refreshes"] = late.astype(int)
        if not np.isnan(sound_offset_ms).all():
            columns["sound_offset_ms"] = sound_offset_ms.round(3)
        return columns, float(self._to_tracker_ms(np.array(self._end_s)))

    def _to_tracker_ms(self, display_s: np.ndarray) -> np.ndarray:
        """Convert display times to the tracker's clock.

        The line through the first and the latest reading of both clocks corrects for their offset and drift.
        """
        (first_s, first_ms), (last_s, last_ms) = self._clocks[0], self._clocks[-1]
        ms_per_s = (last_ms - first_ms) / (last_s - first_s) if last_s > first_s else 1000
        return (first_ms + (display_s - first_s) * ms_per_s).round(3)
