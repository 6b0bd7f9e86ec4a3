"""The records of MTV sessions: storing each clip, and reading a study's clips."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.files import PathLike, readable
from ...core.notebook import Brief, counted, marked
from ...core.snapshot import current_checksum
from ..gaze_traces import better_eye, eye_traces
from ..inclusion import Account, LeftOut
from ..locations import possible_places
from ..record_formats import Entry
from ..screen import Rectangle, Screen
from ..session_names import SessionName
from ..sessions import Session
from ..survey import survey_study
from .bids import add_validation, has_run, write_run
from .viewings import MissingViewingError, Viewing, load_viewing, save_viewing


@dataclass(frozen=True, repr=False)
class ShownClip(Brief):
    """One clip as one participant saw it.

    `path` is None if the video that was shown is not found. `px_per_deg` is in pixels of the screen. A clip that
    was `cut_short` holds what was recorded until the session stopped. If a long film was then resumed, each `part`
    is a clip of its own. `validation_error_deg` is that of the worse eye.
    """

    name: SessionName
    trial: int
    clip: str
    path: Path | None
    sha256: str
    size_px: tuple[int, int]
    rectangle: Rectangle
    px_per_deg: float
    validation_error_deg: float | None
    viewing: Viewing
    sample_rate_hz: float | None = None
    cut_short: bool = False
    part: int = 1
    focus_lost: bool = False

    def _summary(self) -> str:
        shown = (
            f"{self.name}, trial {self.trial}, {self.clip}, {counted(len(self.viewing.samples), 'sample')}"
        )
        return marked(shown, simulated=self.name.simulated)

    def _main_table(self) -> pd.DataFrame:
        return self.viewing.samples


def read_shown_clips(study: PathLike, *, include_cut_short: bool = False) -> Iterator[ShownClip]:
    """Read the gaze and flip times of each clip that was watched, in pilot and simulated sessions too.

    A warning names whatever cannot be read.

    Parameters
    ----------
    study
        The study, or its folder.
    include_cut_short
        Also give what was recorded of clips that were not watched to their end.

    Returns
    -------
    iterator of ShownClip
        It loads one clip at a time.

    Examples
    --------
    >>> from surpriselab import study
    >>> shown = next(study.read_shown_clips("mtv_study"))
    >>> shown.name.subject, "x_px" in shown.viewing.samples
    ('sim01', True)
    """
    survey, reader = survey_study(study, "mtv"), ClipReader()
    if not survey.sessions:
        cure = "Record some with `mtv run` or `mtv simulate`."
        raise Account("clip", 0, survey.left_out).refusal(study, cure)
    for session, history in survey.sessions:
        for trial in history.trials:
            try:
                if include_cut_short or not trial["interrupted"]:
                    yield reader.read(session, trial)
            except MissingViewingError as error:
                survey.left_out.append(LeftOut(session.name.subject, str(session.name), 1, error.reason))
    for line in Account("clip", 0, survey.left_out).lines():
        warnings.warn(line, stacklevel=2)


class ClipReader:
    """Loads recorded clips, and finds the video of each by its checksum.

    It looks in the folder `stimuli` first, and then where the video was when it was shown.
    """

    def __init__(self, stimuli: PathLike | None = None) -> None:
        self._given = [] if stimuli is None else [Path(stimuli)]
        self._find = cache(self._search)

    def read(self, session: Session, trial: Entry) -> ShownClip:
        """Return one trial of a session's history, or raise `MissingViewingError`."""
        return ShownClip(
            session.name,
            trial["trial"],
            readable(trial["clip"]),
            self.video(session, trial),
            trial["sha256"],
            tuple(trial["size_px"]),
            Rectangle(*trial["rectangle"]),
            Screen(**session.plan["screen"]).px_per_deg,
            _validation_error_deg(trial),
            load_viewing(session, trial),
            trial.get("sample_rate_hz"),
            trial["interrupted"],
            trial.get("part", 1),
            trial.get("focus_lost", False),
        )

    def video(self, session: Session, trial: Entry) -> Path | None:
        """Return the file of the video that a trial showed, if it is found."""
        return self._find(session.root, tuple(session.plan["clips_folder"]), trial["clip"], trial["sha256"])

    def _search(self, root: Path, locations: tuple[str, ...], clip: str, sha256: str) -> Path | None:
        def candidates() -> Iterator[Path]:
            yield from (folder / clip for folder in self._given)
            yield from (folder / clip for folder in possible_places(root, locations))
            for folder in (*self._given, root):
                yield from (path for path in folder.rglob("*") if path.name == clip)

        return next(
            (path for path in candidates() if path.is_file() and current_checksum(path) == sha256), None
        )


def record_viewing(
    session: Session, sitting: Entry, start: Entry, viewing: Viewing, *, cut_short: bool
) -> None:
    """Store a clip: first its data, then the journal entry that says they are stored, then its BIDS run."""
    end = (
        start | {"event": "end", "interrupted": cut_short} | viewing_quality(viewing, start["sample_rate_hz"])
    )
    trial = session.joined(end | {"sitting": sitting, "sitting_id": sitting["sitting_id"]})
    save_viewing(session, trial, viewing)
    session.append(sitting, end)
    with suppress(OSError):  # `write_mtv_files` tries again, and says what is wrong
        write_run(session, trial, viewing)


def record_validation(session: Session, trial: Entry, errors_deg: dict[str, float]) -> None:
    """Store each eye's validation error, for a tracker that tells them only after the clip."""
    entry = {"event": "end", "trial": trial["trial"], "validation_errors_deg": errors_deg}
    session.append(trial, entry | {name: trial[name] for name in ("part",) if name in trial})
    with suppress(OSError, InputError):  # the journal has them either way
        add_validation(session, trial | entry)


def _validation_error_deg(trial: Entry) -> float | None:
    return max(trial.get("validation_errors_deg", {}).values(), default=trial.get("validation_error_deg"))


def viewing_quality(viewing: Viewing, rate_hz: float | None) -> dict[str, Any]:
    """Return a clip's share of `gaze_lost`, its `late_frames` and `skipped_frames`, and its sound's first offset."""
    _, lost = better_eye(eye_traces(viewing.samples), (viewing.start_ms, viewing.end_ms), rate_hz)
    quality = {"gaze_lost": round(lost, 4)} | viewing.timing_faults
    if pd.notna(offset_ms := viewing.frames.iloc[0].get("sound_offset_ms")):
        quality["sound_offset_ms"] = float(offset_ms)
    return quality


def clip_quality(session: Session) -> pd.DataFrame:
    """Return a row for each clip begun, with its share of gaze lost, validation error and late frames."""
    trials = session.shown()
    for trial in trials:
        trial |= {"clip": readable(trial["clip"]), "validation_error_deg": _validation_error_deg(trial)}
        trial |= {"part": trial.get("part", 1), "focus_lost": trial.get("focus_lost", False)}
        if "gaze_lost" not in trial:  # the process was killed
            with suppress(MissingViewingError):
                trial |= viewing_quality(load_viewing(session, trial), trial.get("sample_rate_hz"))
    measures = ["gaze_lost", "validation_error_deg", "late_frames", "skipped_frames", "sound_offset_ms"]
    table = pd.DataFrame(trials, columns=["trial", "clip", "interrupted", *measures, "part", "focus_lost"])
    return table.astype(dict.fromkeys(measures, float)).assign(
        subject=session.name.subject, session=session.name.session
    )


def write_mtv_files(session: Session) -> None:
    """Write the BIDS files of any clip that has gaze, and lacks them."""
    for trial in session.shown():
        if not has_run(session, trial):
            with suppress(MissingViewingError):
                write_run(session, trial, load_viewing(session, trial))
