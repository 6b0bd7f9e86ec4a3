"""The report's sections on answers beyond yes and no: confidence ratings and categories."""

from typing import Any

import pandas as pd

from ...rsvp.ratings import confusion_table, rated_trials, roc_curve
from ...rsvp.timings import timing_labels
from ..report import Block, DataTable, Plot, Section
from .design_plots import roc_figure
from .parts import Part, ReportInputs, absent, column_formats

_TARGETS = {"": "first target", "second_": "second target, given the first"}
_MOST_CURVES = 8


def roc_part(inputs: ReportInputs) -> Part | None:
    """Draw an ROC curve for each question that was answered with a rating."""
    trials, title = inputs.usable_trials, "Confidence"
    prefixes = [prefix for prefix in _TARGETS if {f"{prefix}confidence", f"{prefix}response"} <= set(trials)]
    if not prefixes:
        return None
    curves, areas = [], []
    for prefix in prefixes:
        rated, target = (
            rated_trials(trials, prefix),
            _TARGETS[prefix] if "second_response" in trials else "target",
        )
        for label, own in _groups(rated):
            if found := roc_curve(own):
                curves.append(found[0].assign(target=target, curve=label))
                areas.append({"target": target, "curve": label} | found[1])
    if not curves:
        return absent(
            title, "An ROC curve needs an observer who rated trials with a target, and trials without."
        )
    points = pd.concat(curves, ignore_index=True)[
        ["target", "curve", "at_least", "false_alarm_rate", "hit_rate"]
    ]
    table = pd.DataFrame(areas).astype({"low": float, "high": float})
    blocks: list[Block] = [
        Plot(
            "roc",
            roc_figure(points),
            "ROC curves. Each point is the observers' mean rates, if one rating and all above it count as yes.",
        ),
        DataTable(
            "roc_areas",
            table,
            "The mean area under the observers' own curves, with its 95% interval over observers. Chance is 0.5.",
            column_formats(".3f", "area", "low", "high"),
        ),
        DataTable(
            "roc", points, "The points of the curves.", column_formats(".1%", "false_alarm_rate", "hit_rate")
        ),
    ]
    return Section(title, blocks), {"areas": table, "curves": points}


def _groups(rated: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Split trials by timing and by condition, as far as these vary and the curves stay few."""
    keys = [key for key in (timing_labels(rated), rated["condition"]) if key.nunique() > 1]
    while keys and rated.groupby(keys, observed=True).ngroups > _MOST_CURVES:
        keys.pop()
    if not keys:
        return [("all trials", rated)]
    return [(", ".join(map(str, labels)), own) for labels, own in rated.groupby(keys, observed=True)]


def categories_part(inputs: ReportInputs) -> Part | None:
    """Count which category was named for which, for each question that asked for one."""
    trials = inputs.usable_trials
    blocks: list[Block] = []
    numbers: dict[str, Any] = {}
    for prefix, target in {"": "target", "second_": "second target"}.items():
        if {f"{prefix}{name}" for name in ("category_response", "target_category", "response")} <= set(
            trials
        ):
            name = f"{prefix}confusions"
            numbers[name] = confusion_table(trials, prefix)
            blocks.append(
                DataTable(name, numbers[name], f"Trials, by the {target}'s category and the one named.")
            )
    lead = "A hit needs the right category. Without a target, naming any category is a false alarm."
    return (Section("Categories", [lead, *blocks]), numbers) if blocks else None
