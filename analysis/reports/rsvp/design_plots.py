"""The figures of designs beyond the 2009 paper's: hits by level, ROC curves, the blink and staircases."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....stimuli.rsvp.timing import BLINK_MS
from ....study.rsvp.staircase import N_STEPS
from ..figures import BLUE, GREY, ORANGE, RED, condition_colours, new_figure, styled
from .plots import percent_axes, short_label

_PANELS_IN_A_ROW = 3
_MOST_TICKS = 12


def _panels(count: int, y_label: str) -> tuple[Figure, np.ndarray]:
    """Return a figure with this many panels, in rows, whose y axes run from 0 to 100%."""
    n_columns = min(count, _PANELS_IN_A_ROW)
    n_rows = math.ceil(count / n_columns)
    figure, axes = new_figure(
        n_rows, n_columns, width_in=3.6 + 1.8 * n_columns, height_in=0.5 + 2.7 * n_rows, sharey=True
    )
    percent_axes(axes[0])
    for panel in axes[count:]:
        panel.set_axis_off()
    for panel in axes[::n_columns]:
        panel.set_ylabel(y_label)
    return figure, axes[:count]


def _draw_rates(axes: Axes, places: Any, rows: pd.DataFrame, column: str, **style: Any) -> None:
    rates, low, high = rows[[column, "low", "high"]].to_numpy(dtype=float).T
    axes.vlines(places, low, high, color=style["color"], linewidth=1.2)
    axes.plot(places, rates, marker="o", **style)


@styled()
def levels_figure(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw hits and false alarms at each level, in a panel for each column."""
    figure, axes = _panels(len(tables), "Said yes")
    for panel, (name, rows) in zip(axes, tables.items(), strict=True):
        places, labels = np.arange(len(rows)), [short_label(str(level), 24) for level in rows["level"]]
        _draw_rates(panel, places, rows, "hit_rate", color=BLUE, label="hits", linestyle="")
        panel.plot(places, rows["false_alarm_rate"].astype(float), "s", color=ORANGE, label="false alarms")
        every = math.ceil(len(rows) / _MOST_TICKS)
        is_crowded = sum(map(len, labels[::every])) > 26
        slant: dict[str, Any] = (
            {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        panel.set_xticks(places[::every], labels[::every], **slant)
        panel.set(title=short_label(name.replace("_", " "), 30), xlim=(-0.6, len(rows) - 0.4))
    n_series = 2 if any(rows["false_alarm_rate"].notna().any() for rows in tables.values()) else 1
    figure.legend(handles=axes[0].lines[:n_series], loc="outside upper right", ncols=2)
    return figure


@styled()
def roc_figure(curves: pd.DataFrame) -> Figure:
    """Draw the ROC curves, in a panel for each target."""
    targets = curves.groupby("target", sort=False)
    figure, axes = new_figure(1, targets.ngroups, width_in=4.2 * targets.ngroups, height_in=4.1)
    for panel, (target, own) in zip(axes, targets, strict=True):
        panel.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        for label, rows in own.groupby("curve", sort=False):
            panel.plot(
                rows["false_alarm_rate"],
                rows["hit_rate"],
                "o-",
                label=short_label(str(label), 40).lstrip("_"),
            )
        panel.set(title=str(target).capitalize(), xlabel="False alarms", ylabel="Hits", aspect=1)
        percent_axes(panel, "xy")
        if own["curve"].nunique() > 1:
            panel.legend(loc="lower right")
    return figure


@styled()
def blink_figure(lags: pd.DataFrame) -> Figure:
    """Draw T2 given T1 by lag, in a panel for each timing, with T1's own hit rate behind it."""
    timings, conditions = lags.groupby("timing", sort=False), list(lags["condition"].unique())
    figure, axes = _panels(timings.ngroups, "Hits")
    for panel, (timing, own) in zip(axes, timings, strict=True):
        soa_ms, ticks = (own["lag_ms"] / own["lag"]).median(), np.unique(own["lag"])
        panel.axvspan(BLINK_MS[0] / soa_ms, BLINK_MS[1] / soa_ms, color=GREY, alpha=0.12, linewidth=0)
        for condition, colour in zip(conditions, condition_colours(conditions), strict=True):
            rows = own[own["condition"] == condition]
            name = f", {short_label(condition)}" if len(conditions) > 1 else ""
            _draw_rates(panel, rows["lag"], rows, "t2_given_t1", color=colour, label=f"T2 given T1{name}")
            panel.plot(rows["lag"], rows["t1_hit_rate"], ":", color=colour, linewidth=1, label=f"T1{name}")
        ticks = ticks[:: math.ceil(len(ticks) / 8)]
        panel.set_xticks(ticks, [f"{lag}\n{lag * soa_ms:.0f}" for lag in ticks])
        panel.set(
            title=timing, xlabel="Lag, and ms after T1", xlim=(own["lag"].min() - 0.5, own["lag"].max() + 0.5)
        )
    figure.legend(handles=axes[0].lines, loc="outside upper center", ncols=min(max(len(conditions), 2), 3))
    return figure


@styled()
def staircase_figure(steps: Sequence[np.ndarray], reaches: Sequence[str]) -> Figure:
    """Draw where each staircase stood at each target."""
    figure, (axes,) = new_figure(width_in=7.5)
    lines = {}
    for course, reach in zip(steps, reaches, strict=True):
        colour, label = (RED, "beyond reach") if reach in ("above", "below") else (BLUE, "within reach")
        (lines[label],) = axes.plot(
            1 + np.arange(len(course)), course, color=colour, linewidth=0.8, alpha=0.6
        )
    axes.set(xlabel="Target", ylabel="Step of the ladder", ylim=(0.5, N_STEPS + 0.5))
    axes.set_yticks(
        [1, (N_STEPS + 1) / 2, N_STEPS], ["easiest 1", f"{(N_STEPS + 1) / 2:g}", f"hardest {N_STEPS}"]
    )
    figure.legend(lines.values(), lines.keys(), loc="outside upper right", ncols=2)
    return figure
