"""The saccades of a study that `mtv run` recorded, each on the frame that was on the screen."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cache

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, readable
from ...core.labels import version_names
from ...core.progress import track
from ...core.tables import TableSource
from ...stimuli.cuts import cut_times_ms
from ...study.folder import is_study
from ...study.inclusion import (
    Account,
    Inclusion,
    exclusions,
    inclusion_notes,
    listed_subjects,
    observer_names,
)
from ...study.mtv.records import ClipReader, ShownClip
from ...study.mtv.viewings import MissingViewingError
from ...study.study_frames import CLIP_KEYS, NOT_IN_THE_FRAME, study_folder
from ...study.survey import survey_study
from .detection import SaccadeSettings
from .found import Found
from .saccades import chosen_traces, trace_saccades, with_tracked_spans
from .trials import TRACKED_COLUMNS, begun_between, on_stimulus, since_cut_ms

_RARE_MARKS = ("part", "focus_lost")  # columns only where some clip has them


def study_saccades(
    source: TableSource,
    inclusion: Inclusion,
    *,
    px_per_deg: float | None,
    stimuli: PathLike | None,
    eye: str = "best",
    settings: SaccadeSettings | None = None,
    needs_videos: bool = False,
) -> Found:
    """Find the saccades of every clip that is included, also of one that was cut short.

    `source` is a study, or a data frame of those of its clips to use. With `needs_videos`, a clip
    whose video is not found is left out.
    """
    study = study_folder(source)
    if not is_study(study):
        raise InputError(f"{study}: this folder is not a study (it has no study.toml). Give a gaze file.")
    survey, reader, found = survey_study(study, "mtv"), ClipReader(stimuli), Found()
    shown = [(session, trial) for session, history in survey.sessions for trial in history.trials]
    columns = ["subject", "session", "pilot", "simulated", "clip", "sha256", "interrupted", *_RARE_MARKS]
    clips = pd.DataFrame(
        [asdict(session.name) | trial | {"clip": readable(trial["clip"])} for session, trial in shown],
        columns=columns,
    )
    is_given = _is_in(clips, source) if isinstance(source, pd.DataFrame) else slice(None)
    reasons = exclusions(clips[is_given], inclusion).reindex(clips.index, fill_value=NOT_IN_THE_FRAME)
    wanted = clips[reasons == ""]
    wanted = wanted.assign(observer=observer_names(wanted) if len(wanted) else "")
    paths = {(clips["clip"][row], clips["sha256"][row]): reader.video(*shown[row]) for row in wanted.index}
    names = version_names(sorted(paths, key=lambda version: paths[version] is None))
    wanted["stimulus"] = [names[version] for version in zip(wanted["clip"], wanted["sha256"], strict=True)]
    found.videos = {names[version]: path for version, path in paths.items() if path is not None}
    cuts_ms = cache(cut_times_ms)
    rare_marks = [name for name in _RARE_MARKS if wanted[name].notna().any()]
    for row in track(wanted.index, "Finding saccades"):
        observer, stimulus = wanted["observer"][row], wanted["stimulus"][row]
        if needs_videos and stimulus not in found.videos:
            reasons[row] = f"the video was shown, but is not found, or has changed. {_missing_video_advice()}"
            continue
        try:
            clip = reader.read(*shown[row])
        except MissingViewingError as error:
            reasons[row] = error.reason
            continue
        cuts = None if clip.path is None else cuts_ms(clip.path)
        _add_clip(
            found, clip, observer, stimulus, px_per_deg or clip.px_per_deg, eye, settings, cuts, rare_marks
        )
    found.account = Account.of("clip", clips["subject"], reasons, survey.left_out)
    if not found.tables:
        raise found.account.refusal(study, "Record some with `mtv run` or `mtv simulate`.")
    analysed = wanted[reasons[wanted.index] == ""]
    found.notes += [
        *found.account.lines(),
        *inclusion_notes(analysed),
        *survey.unfinished({shown[row][0].name for row in analysed.index}),
        *_clip_notes(wanted, analysed, set(found.videos)),
    ]
    return found


def _is_in(clips: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(clips[CLIP_KEYS]).isin(pd.MultiIndex.from_frame(frame[CLIP_KEYS]))


def _missing_video_advice() -> str:
    return f"Give its folder with {argument('stimuli')}"


def _clip_notes(wanted: pd.DataFrame, analysed: pd.DataFrame, with_video: set[str]) -> Iterator[str]:
    others = wanted[wanted["stimulus"] != wanted["clip"]]
    if len(others):
        firsts = wanted[wanted["stimulus"].isin(others["clip"])]
        yield (
            f"{listed_subjects(others['subject'])} saw other videos than {listed_subjects(firsts['subject'])} under "
            f"the same names. They are kept apart, as in {others['stimulus'].iloc[0]!r}."
        )
    if len(cut_short := analysed[analysed["interrupted"]]):
        yield (
            f"{len(cut_short)} clip(s) of {listed_subjects(cut_short['subject'])} were cut short. Their gaze is "
            "analysed as far as it goes, and marked in the column cut_short."
        )
    if len(resumed := analysed[analysed["part"].notna()]):
        yield (
            f"Films of {listed_subjects(resumed['subject'])} were resumed where they had stopped. Each part counts "
            "as a clip, and is numbered in the column part."
        )
    if len(disturbed := analysed[analysed["focus_lost"].notna()]):
        yield (
            f"During {len(disturbed)} clip(s) of {listed_subjects(disturbed['subject'])}, another window had the "
            "keyboard, and may have covered the video. They are analysed, and marked in the column focus_lost."
        )
    for stimulus in sorted(set(analysed["stimulus"]) - with_video):
        yield f"{stimulus} is not found, or has changed, so since_cut_ms is empty. {_missing_video_advice()}."


def _add_clip(
    found: Found,
    shown: ShownClip,
    observer: str,
    stimulus: str,
    px_per_deg: float,
    eye: str,
    settings: SaccadeSettings | None,
    cuts_ms: np.ndarray | None,
    rare_marks: list[str],
) -> None:
    viewing, name, scale = shown.viewing, shown.name, (px_per_deg, px_per_deg)
    traces = chosen_traces(viewing.samples, eye)
    span_ms = viewing.start_ms, viewing.end_ms
    saccades = begun_between(trace_saccades(traces, scale, once=eye != "both", settings=settings), *span_ms)
    tracker_ms = saccades["onset_ms"].to_numpy()
    onset_ms = viewing.video_ms(tracker_ms)
    names = {"observer": observer, "stimulus": stimulus, "session": name.session, "trial": shown.trial}
    marks = {"pilot": name.pilot, "simulated": name.simulated, "cut_short": shown.cut_short}
    tracked = with_tracked_spans(saccades, traces)
    timing = {
        column: viewing.video_ms(tracked[column].clip(*span_ms).to_numpy()) for column in TRACKED_COLUMNS
    }
    timing["frame"] = viewing.frame_at(tracker_ms)
    timing["since_cut_ms"] = since_cut_ms(onset_ms, np.zeros(0) if cuts_ms is None else cuts_ms)
    placed = on_stimulus(saccades, onset_ms, shown.rectangle, shown.size_px, scale)
    rare = {mark: getattr(shown, mark) for mark in rare_marks}
    found.tables.append(pd.DataFrame(names | placed | timing | marks | rare))
    facts = names | marks | {"validation_error_deg": shown.validation_error_deg} | viewing.timing_faults
    found.quality.add(facts, traces, saccades, scale, span_ms, shown.sample_rate_hz)
    found.simulated |= name.simulated
