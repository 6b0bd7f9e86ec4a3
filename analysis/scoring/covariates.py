"""The covariates of a saccade on video: how soon after a cut it came, and where others were looking."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..gaze.trials import LONGEST_GAP_MS, last_cut_ms, since_cut_ms
from .landings import Extent, Landings

_NOT_SACCADES = ["repeated", "other_eye", "missing", "first_fixation", "outside_video"]


def timing(landings: Landings, cuts_ms: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return each saccade's time and number (from 1) since the clip's onset, and since the last cut.

    `cuts_ms` has an entry for each video. The columns for cuts are NaN before a clip's first cut. Excluded
    saccades still count when saccades are numbered, so that a second saccade never passes for the first.
    """
    saccades = landings.saccades
    saccades = saccades[~saccades["left_out"].isin(_NOT_SACCADES) & saccades["stimulus"].isin(list(cuts_ms))]
    saccades = saccades.sort_values("onset_ms")
    onset_ms = saccades["onset_ms"].to_numpy()
    cut_ms, since_ms = np.full((2, len(saccades)), np.nan)
    for name, rows in saccades.groupby("stimulus").indices.items():
        cut_ms[rows] = last_cut_ms(onset_ms[rows], cuts_ms[str(name)])
        since_ms[rows] = since_cut_ms(onset_ms[rows], cuts_ms[str(name)])
    return pd.DataFrame(
        {
            "since_onset_ms": onset_ms,
            "number_after_onset": saccades.groupby("viewing").cumcount() + 1,
            "since_cut_ms": since_ms,
            "number_after_cut": saccades.assign(cut=cut_ms).groupby(["viewing", "cut"]).cumcount() + 1,
        },
        saccades.index,
    )


def spread(landings: Landings, extents: Mapping[str, Extent]) -> pd.DataFrame:
    """Return the area of the smallest rectangle round a landing and the others' gaze at that instant.

    This is the paper's measure of agreement, in `area_deg2` and as `area_share` of the picture, with the
    number of other observers in it. It is NaN where nobody else's gaze is known, and on stills.
    """
    scored = landings.scored
    area_share, picture_px2 = np.full((2, len(scored)), np.nan)
    n_others = np.zeros(len(scored), int)
    fixations = dict(iter(landings.fixations.groupby("stimulus")))
    for name, rows in scored.groupby("stimulus").indices.items():
        extent = extents[str(name)]
        if extent.duration_ms is not None:
            area_share[rows], n_others[rows] = _bounding_area(scored.iloc[rows], fixations[str(name)])
            picture_px2[rows] = np.prod(extent.size_px)
    area_deg2 = area_share * picture_px2 / scored["px_per_deg"] ** 2
    return pd.DataFrame(
        {"area_share": area_share, "area_deg2": area_deg2, "n_others": n_others}, scored.index
    )


def _bounding_area(saccades: pd.DataFrame, fixations: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return `spread`'s `area_share` and `n_others` for the saccades on one video."""
    time_ms, (observers, names) = saccades["landing_ms"].to_numpy(), pd.factorize(saccades["observer"])
    low = high = saccades[["x_share", "y_share"]].to_numpy()
    n_others = np.zeros(len(saccades), int)
    fixations = fixations.sort_values("start_ms")
    own = fixations[["start_ms", "end_ms", "x_share", "y_share"]].to_numpy()
    for observer, rows in fixations.groupby("observer").indices.items():
        latest = np.searchsorted(own[rows, 0], time_ms, side="right") - 1
        fixation = own[rows[latest]]
        # An observer who is in mid-saccade is taken to be still at the last fixation.
        known = (latest >= 0) & (time_ms <= fixation[:, 1] + LONGEST_GAP_MS) & (names != observer)[observers]
        place = np.where(known[:, None], fixation[:, 2:], np.nan)
        low, high = np.fmin(low, place), np.fmax(high, place)
        n_others += known
    return np.where(n_others > 0, (high - low).prod(axis=1), np.nan), n_others
