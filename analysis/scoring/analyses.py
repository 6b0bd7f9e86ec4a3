"""The analyses of Carmi & Itti (2006), section 3, as tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.maps.gaze_models import DYNAMIC, STATIC
from .covariates import spread, timing
from .landings import REASONS, Extent, Landings
from .references import CENTRE, OTHERS
from .summary import Scoreboard

BIN_MS = 250
FASTEST_MS = 250
N_TIME_BINS = 12  # the paper's clippets last up to 3 s
N_NUMBERS = 10
MOST_CLASSES = 8


# DOH in the paper's Tables 1 and 2, which call flicker "intensity transient".
PAPER_DOH = pd.DataFrame.from_dict(
    {
        "variance": (12.3602, 11.2693),
        "orientation": (13.3311, 9.4893),
        "intensity": (13.4708, 20.5364),
        "color": (14.6101, 23.975),
        "flicker": (20.3957, 43.5548),
        "motion": (20.6382, 41.1012),
        "integrated": (21.3771, 40.0302),
    },
    orient="index",
    columns=["table_1", "table_2"],
)

_QUARTILES = [1, 2, 3, 4]
_WHERE_TO_NAME = {
    "observer": "Name them in a column 'group' of the table, or of the study's participants.tsv.",
    "stimulus": "Show both MTV-style and continuous clips, or give the table a column 'condition'.",
}
_NO_CUTS = "No saccade follows a cut: these stimuli have none, or nobody's gaze moved after one."
_NO_VIDEO = "The stimuli are stills, so saccades have no time in a clip."
_NO_FASTEST = f"No first saccade began within {FASTEST_MS} ms of a cut."


@dataclass(frozen=True)
class Analyses:
    """The results of `analyse`.

    `tables` has each result by name, and `absent` the reason for each table that these data cannot give.
    `saccades` has a row for each scored saccade, with its covariates and scores.
    """

    tables: dict[str, pd.DataFrame]
    absent: dict[str, str]
    saccades: pd.DataFrame


def analyse(
    scoreboard: Scoreboard,
    landings: Landings,
    extents: Mapping[str, Extent],
    cuts_ms: Mapping[str, np.ndarray],
) -> Analyses:
    """Run every analysis that the data allow. `cuts_ms` has the cuts of each video."""
    saccades = scoreboard.saccades.join(timing(landings, cuts_ms)).join(spread(landings, extents))
    saccades = saccades.join(scoreboard.per_saccade())
    fastest = (saccades["number_after_cut"] == 1) & (saccades["since_cut_ms"] <= FASTEST_MS)
    results: dict[str, pd.DataFrame | str] = {
        "table_1": _ranking(scoreboard, None, "table_1"),
        "dynamic_minus_static": _dynamic_minus_static(scoreboard, bool(cuts_ms)),
        "histograms": scoreboard.histograms(),
        **_time_course(scoreboard, saccades, "cut", _NO_CUTS),
        **_time_course(scoreboard, saccades, "onset", _NO_VIDEO),
        **_agreement(scoreboard, saccades, fastest),
        **_comparison(scoreboard, saccades["condition"], "stimulus"),
        **_comparison(scoreboard, saccades["group"], "observer"),
        "quality_by_observer": _quality(landings, saccades, "observer"),
        "quality_by_stimulus": _quality(landings, saccades, "stimulus"),
    }
    return Analyses(
        {name: table for name, table in results.items() if not isinstance(table, str)},
        {name: reason for name, reason in results.items() if isinstance(reason, str)},
        saccades.drop(columns=["left_out", "x_share", "y_share"]).round(4),
    )


def _ranking(scoreboard: Scoreboard, which: np.ndarray | None, name: str) -> pd.DataFrame:
    return scoreboard.ranking(which).join(PAPER_DOH[name].rename("paper_doh"), on="model")


def _dynamic_minus_static(scoreboard: Scoreboard, any_video: bool) -> pd.DataFrame | str:
    if not any_video or not {*STATIC, *DYNAMIC} <= scoreboard.models.keys():
        return "Dynamic models are tested against static ones only with video, and all seven of the paper's."
    return scoreboard.compare(DYNAMIC, STATIC)


def _time_course(scoreboard: Scoreboard, saccades: pd.DataFrame, event: str, reason: str) -> dict[str, Any]:
    names = f"number_after_{event}", f"time_after_{event}"
    since_ms = saccades[f"since_{event}_ms"]
    if since_ms.isna().all():
        return dict.fromkeys(names, reason)
    numbers = saccades[names[0]].rename("number")
    until_ms = (since_ms.div(BIN_MS).apply(np.ceil) * BIN_MS).rename("until_ms")
    return {
        names[0]: scoreboard.by(numbers, range(1, N_NUMBERS + 1)),
        names[1]: scoreboard.by(until_ms, range(BIN_MS, (N_TIME_BINS + 1) * BIN_MS, BIN_MS)),
    }


def _agreement(scoreboard: Scoreboard, saccades: pd.DataFrame, fastest: pd.Series) -> dict[str, Any]:
    known = saccades["area_share"].notna()
    area = saccades["area_deg2" if saccades["area_deg2"][known].notna().all() else "area_share"]
    results: dict[str, Any] = {}
    if known.any():
        results["agreement"] = _by_quartile(scoreboard, area)[0]
    else:
        results["agreement"] = "Agreement needs two or more observers who watched the same video."
    if not fastest.any():
        return results | dict.fromkeys(("fastest", "fastest_agreement", "table_2"), _NO_FASTEST)
    results["fastest"] = scoreboard.ranking(fastest.to_numpy())
    if not (known & fastest).any():
        reason = "No other observer's gaze is known at the end of any of the fastest first saccades."
        return results | dict.fromkeys(("fastest_agreement", "table_2"), reason)
    results["fastest_agreement"], quartile = _by_quartile(scoreboard, area.where(fastest))
    return results | {"table_2": _ranking(scoreboard, (quartile == 1).to_numpy(), "table_2")}


def _by_quartile(scoreboard: Scoreboard, area: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Return the DOH in each quartile of `area`, and each saccade's quartile.

    Quartile 1 has the smallest areas. Equal areas stay together, even if that empties a quartile.
    """
    limits = area.quantile([quartile / 4 for quartile in _QUARTILES]).to_numpy()
    quartile = pd.Series(np.searchsorted(limits, area) + 1, area.index, name="quartile").where(area.notna())
    table = scoreboard.by(quartile, _QUARTILES)
    table.insert(1, f"up_to_{area.name}", limits[table["quartile"] - 1])
    return table, quartile


def _comparison(scoreboard: Scoreboard, classes: pd.Series, unit: str) -> dict[str, Any]:
    names = f"by_{classes.name}", f"{classes.name}_differences"
    levels = sorted(set(classes) - {""}, key=lambda level: (level != "mtv", level))
    if not 2 <= len(levels) <= MOST_CLASSES:
        reason = f"A comparison needs 2 to {MOST_CLASSES} {classes.name}s, and these data have {len(levels)}."
        return dict.fromkeys(names, f"{reason} {_WHERE_TO_NAME[unit]}")
    return {names[0]: scoreboard.by(classes, levels), names[1]: scoreboard.contrasts(classes, levels, unit)}


def _quality(landings: Landings, scored: pd.DataFrame, unit: str) -> pd.DataFrame:
    counts = landings.saccades.groupby([unit, "left_out"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=["", *(reason for reason in REASONS if reason in counts)], fill_value=0)
    counts.insert(0, "rows", counts.sum(axis=1))
    references = scored.groupby(unit)[[f"doh_{CENTRE}", f"doh_{OTHERS}"]].mean()
    return counts.rename(columns={"": "scored"}).join(references).rename_axis(columns=None).reset_index()
