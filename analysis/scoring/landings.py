"""From fixations or saccades to landings: when each saccade began, where it ended, and whether it counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...stimuli.pictures.reading import CELL_PX
from ..gaze.trials import LONGEST_GAP_MS, SAME_SACCADE_MS, overlaps
from .gaze_table import GazeTable

REASONS = {
    "repeated": "a copy of an earlier row",
    "other_eye": "the second eye's copy of a saccade or fixation",
    "missing": "position or time missing",
    "first_fixation": "first fixation of a video",
    "overlap": "fixation overlaps the one before",
    "gap": f"more than {LONGEST_GAP_MS} ms after the fixation before",
    "outside_video": "began before the video or after its end",
    "off_picture": "starts or ends off the picture",
}

_LABELS = ["observer", "stimulus", "viewing", "group", "condition", "simulated"]
_ROUNDING_MS = 1e-6
# If a table does not say when gaze was lost, the eye is taken to rest at most this long before and after a saccade.
_LONGEST_ASSUMED_REST_MS = 500
_ROWS_TO_JUDGE_UNITS = 10


class Extent(NamedTuple):
    """A stimulus's width and height, those of the frame that the model sees, and a video's length."""

    size_px: tuple[int, int]
    model_size_px: tuple[int, int]
    duration_ms: float | None  # None for a still

    @property
    def map_shape(self) -> tuple[int, int]:
        """The number of rows and of columns of cells."""
        return self.model_size_px[1] // CELL_PX, self.model_size_px[0] // CELL_PX

    def cells(self, x_share: np.ndarray, y_share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and column of points on the picture, given as shares of its width and height.

        A remainder at the right or bottom edge joins the last cell.
        """
        (width, height), (n_rows, n_columns) = self.model_size_px, self.map_shape
        # The small term keeps a point on a cell's first pixel in that cell, through division and back.
        rows, columns = (y_share * height + 1e-9) // CELL_PX, (x_share * width + 1e-9) // CELL_PX
        return np.minimum(rows, n_rows - 1).astype(int), np.minimum(columns, n_columns - 1).astype(int)


@dataclass(frozen=True)
class Landings:
    """The saccades of a table, in the pixels of the stimulus files.

    Attributes
    ----------
    saccades
        A row for each row of the table, with its label: `observer`, `stimulus`, `viewing`, `group`,
        `condition`, `simulated`; `onset_ms` and `landing_ms`; `start_x_px`, `start_y_px`, `x_px`, `y_px`;
        `x_share` and `y_share` of the picture's sides; `px_per_deg` (NaN if unknown); and `left_out`, which
        is a key of `REASONS`, or empty for a saccade that is scored.
    fixations
        Where each observer's gaze rested on the picture: `observer`, `stimulus`, `x_share`, `y_share`, and
        for video `start_ms` and `end_ms`.
    """

    saccades: pd.DataFrame
    fixations: pd.DataFrame

    @property
    def scored(self) -> pd.DataFrame:
        """The saccades that count, in order of stimulus and onset."""
        return self.saccades[self.saccades["left_out"] == ""].sort_values(["stimulus", "onset_ms"])

    @property
    def left_out(self) -> dict[str, int]:
        """How many rows were left out for each of `REASONS`. A row counts under the first that applies."""
        counts = self.saccades["left_out"].value_counts()
        return {reason: int(counts.get(reason, 0)) for reason in REASONS}


def find_landings(
    table: GazeTable, extents: Mapping[str, Extent], px_per_deg: float | None = None
) -> Landings:
    """Return the saccades in a table, or those implied by its fixations.

    `extents` describes each stimulus that the table names. `px_per_deg` is in the table's pixels, and
    replaces its column of that name.
    """
    if px_per_deg is not None and not 0 < px_per_deg < np.inf:
        raise InputError(f"Pixels per degree must be a number above 0, not {px_per_deg}.")
    events = table.events if px_per_deg is None else table.events.assign(px_per_deg=float(px_per_deg))
    sizes = pd.DataFrame(
        [(*extent.size_px, extent.duration_ms) for extent in extents.values()],
        list(extents),
        ["file_width_px", "file_height_px", "video_ms"],
        dtype=float,
    )
    events = events.join(sizes, on="stimulus")
    _check_units(table, events)
    events = events.assign(left_out=np.where(_is_other_eye(events, table.holds_saccades), "other_eye", ""))
    same = events.filter(["viewing", "eye", "onset_ms", "x_px", "y_px", "end_x_px", "end_y_px"])
    # Without a time, two rows at one place can be two fixations.
    events.loc[same.duplicated() & events["onset_ms"].notna(), "left_out"] = "repeated"
    events = events.sort_values(["viewing", "onset_ms"])
    saccades, fixations = _from_saccades(events) if table.holds_saccades else _from_fixations(events)
    saccades, fixations = _with_shares(saccades), _with_shares(fixations)
    outside = (saccades["onset_ms"] <= 0) | (saccades["onset_ms"] >= saccades["video_ms"])
    _leave_out(saccades, outside & saccades["video_ms"].notna(), "outside_video")
    _leave_out(saccades, _is_off(saccades, "") | _is_off(saccades, "start_"), "off_picture")
    places = ["start_x_px", "start_y_px", "x_px", "y_px", "x_share", "y_share", "px_per_deg"]
    fixations = fixations[~_is_off(fixations, "")].dropna(subset=["x_px", "y_px"])
    return Landings(
        saccades[[*_LABELS, "onset_ms", "landing_ms", *places, "left_out"]],
        fixations[["observer", "stimulus", "start_ms", "end_ms", "x_share", "y_share"]].reset_index(
            drop=True
        ),
    )


def _from_fixations(events: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    on_video = events["video_ms"].notna()
    events = events.assign(start_ms=events["onset_ms"], end_ms=events["onset_ms"] + events["duration_ms"])
    _leave_out(events, on_video & events["end_ms"].isna(), "missing")
    _leave_out(events, events["x_px"].isna() | events["y_px"].isna(), "missing")
    fixations = events[events["left_out"] == ""]
    before = (
        fixations.groupby("viewing")[["end_ms", "x_px", "y_px"]].shift().reindex(events.index).where(on_video)
    )
    gap_ms = events["start_ms"] - before["end_ms"]
    saccades = events.assign(
        onset_ms=np.minimum(before["end_ms"], events["start_ms"]),
        landing_ms=events["start_ms"],
        start_x_px=before["x_px"],
        start_y_px=before["y_px"],
    )
    _leave_out(saccades, on_video & gap_ms.isna(), "first_fixation")
    _leave_out(saccades, gap_ms < -_ROUNDING_MS, "overlap")
    _leave_out(saccades, gap_ms > LONGEST_GAP_MS + _ROUNDING_MS, "gap")
    return saccades, fixations


def _from_saccades(events: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    # A trials table gives pixels of the rectangle in which the stimulus was shown.
    x_scale = (events["file_width_px"] / events["width_px"]).fillna(1)
    y_scale = (events["file_height_px"] / events["height_px"]).fillna(1)
    saccades = events.assign(
        landing_ms=events["offset_ms"].fillna(events["onset_ms"]),
        start_x_px=events["start_x_px"] * x_scale,
        start_y_px=events["start_y_px"] * y_scale,
        x_px=events["end_x_px"] * x_scale,
        y_px=events["end_y_px"] * y_scale,
        px_per_deg=events["px_per_deg"] * x_scale,
    )
    _leave_out(saccades, saccades["video_ms"].notna() & saccades["onset_ms"].isna(), "missing")
    _leave_out(saccades, saccades["x_px"].isna() | saccades["y_px"].isna(), "missing")
    return saccades, _fixations_between(saccades[saccades["left_out"] == ""])


def _fixations_between(saccades: pd.DataFrame) -> pd.DataFrame:
    """Infer the fixations between saccades.

    Gaze drifts, so the time between two saccades is halved: the first half is spent where the earlier one
    landed, and the second where the later one starts. If gaze was lost in between, each part lasts only as
    long as gaze was tracked.
    """
    viewings = saccades.groupby("viewing")
    next_ms, previous_ms = viewings["onset_ms"].shift(-1), viewings["landing_ms"].shift()
    until_ms = ((saccades["landing_ms"] + next_ms) / 2).fillna(saccades["video_ms"])
    since_ms = ((saccades["onset_ms"] + previous_ms) / 2).fillna(0)
    lost_ms, regained_ms = saccades["tracked_until_ms"], saccades["tracked_from_ms"]
    until_ms = until_ms.mask(lost_ms < next_ms.fillna(saccades["video_ms"]), lost_ms)
    since_ms = since_ms.mask(regained_ms > previous_ms.fillna(0), regained_ms)
    until_ms = until_ms.clip(upper=(saccades["landing_ms"] + _LONGEST_ASSUMED_REST_MS).where(lost_ms.isna()))
    since_ms = since_ms.clip(
        lower=(saccades["onset_ms"] - _LONGEST_ASSUMED_REST_MS).where(regained_ms.isna())
    )
    after = saccades.assign(start_ms=saccades["landing_ms"], end_ms=until_ms)
    before = saccades.assign(
        start_ms=since_ms,
        end_ms=saccades["onset_ms"],
        x_px=saccades["start_x_px"].fillna(viewings["x_px"].shift()),
        y_px=saccades["start_y_px"].fillna(viewings["y_px"].shift()),
    )
    return pd.concat([after, before[before["video_ms"].notna()]], ignore_index=True)


def _is_other_eye(events: pd.DataFrame, holds_saccades: bool) -> pd.Series:
    """Mark the second eye's copies of saccades or fixations, since both eyes make the same movements.

    In each viewing, the eye with most rows is kept. A row of the other eye is kept only if it falls at a time
    when the first has none. A row without a time cannot be checked, and counts as a copy.
    """
    end_ms = events["offset_ms"] if holds_saccades else events["onset_ms"] + events["duration_ms"]
    spans = events[["viewing", "eye", "onset_ms"]].assign(offset_ms=end_ms.fillna(events["onset_ms"]))
    margin_ms = SAME_SACCADE_MS if holds_saccades else 0
    repeats = []
    for _, rows in spans[spans.groupby("viewing")["eye"].transform("nunique") > 1].groupby("viewing"):
        best, *others = sorted((own for _, own in rows.groupby("eye")), key=len, reverse=True)
        for own in others:
            is_repeat = (
                overlaps(own, best.dropna(), margin_ms)
                | own["onset_ms"].isna()
                | own["onset_ms"].isin(best["onset_ms"])
            )
            repeats += own.index[is_repeat].tolist()
            best = pd.concat([best, own[~is_repeat]])
    return pd.Series(events.index.isin(repeats), events.index)


def _leave_out(rows: pd.DataFrame, which: pd.Series, reason: str) -> None:
    rows.loc[which & (rows["left_out"] == ""), "left_out"] = reason


def _with_shares(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        x_share=rows["x_px"] / rows["file_width_px"], y_share=rows["y_px"] / rows["file_height_px"]
    )


def _is_off(rows: pd.DataFrame, prefix: str) -> pd.Series:
    x, y = rows[f"{prefix}x_px"], rows[f"{prefix}y_px"]
    return (x < 0) | (x >= rows["file_width_px"]) | (y < 0) | (y >= rows["file_height_px"])


def _check_units(table: GazeTable, events: pd.DataFrame) -> None:
    """Refuse a table with no times, or in the wrong units. It would give scores, but meaningless ones."""
    on_video = events[events["video_ms"].notna()]
    for name in ("onset_ms",) if table.holds_saccades else ("onset_ms", "duration_ms"):
        if len(on_video) and on_video[name].isna().all():
            raise InputError(
                f"{table.path}: no values in a column '{name}', which gaze on a video such as "
                f"{on_video['stimulus'].iloc[0]} needs. Add it."
            )
    places = events[["end_x_px", "end_y_px"] if table.holds_saccades else ["x_px", "y_px"]].dropna()
    if len(places.drop_duplicates()) >= _ROWS_TO_JUDGE_UNITS and (places.abs().quantile(0.9) <= 1.5).all():
        raise InputError(
            f"{table.path}: the positions lie between 0 and 1, so they are not pixels. "
            "Multiply them by the stimulus's width and height."
        )
    in_seconds = (on_video["onset_ms"] < on_video["video_ms"] / 500).mean() > 0.5
    if on_video["onset_ms"].nunique() >= _ROWS_TO_JUDGE_UNITS and in_seconds:
        raise InputError(
            f"{table.path}: onset_ms seems to be in seconds, or to have points between its thousands. "
            "Give plain milliseconds."
        )
