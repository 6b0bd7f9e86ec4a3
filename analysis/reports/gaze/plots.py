"""The figures of the gaze report, drawn from the tables of `analyse`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...scoring.analyses import BIN_MS, PAPER_DOH
from ...scoring.references import CENTRE, OTHERS
from ..figures import BLUE, COLOURS, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, new_figure, styled

FEWEST_TO_PLOT = 5

_PAPERS_FOUR = {"variance": ORANGE, "color": GREEN, "motion": RED, "integrated": BLUE}
_REFERENCE_LINES = {CENTRE: "--", OTHERS: ":"}
_DOH = "DOH (% of ideal)"


@styled()
def scores_figure(scores: pd.DataFrame) -> Figure:
    """Draw each model's DOH with its interval and the paper's value, beside two other metrics."""
    scores = scores[scores["n"] > 0].sort_values("doh").reset_index(drop=True)
    figure, axes = new_figure(1, 3, height_in=1.1 + 0.25 * len(scores), sharey=True, width_ratios=[2, 1, 1])
    panels = [
        ("doh", scores["doh_high"] - scores["doh"], f"{_DOH}, with 95% interval", 0),
        ("shuffled_auc", scores["shuffled_auc_se"], "Shuffled AUC \u00b1 SE", 0.5),
        ("nss", scores["nss_se"], "NSS \u00b1 SE", 0),
    ]
    colours = [GREY if name in _REFERENCE_LINES else BLUE for name in scores["model"]]
    for axis, (metric, margin, label, chance) in zip(axes, panels, strict=True):
        axis.axvline(chance, color=GREY, linewidth=0.8)
        axis.hlines(scores.index, scores[metric] - margin, scores[metric] + margin, colours)
        axis.scatter(scores[metric], scores.index, color=colours, zorder=3)
        axis.set_xlabel(label)
    paper = scores["model"].map(PAPER_DOH["table_1"])
    if paper.notna().any():
        axes[0].plot(paper, scores.index, "x", color=RED, zorder=4, label="Carmi & Itti's data")
        axes[0].legend(loc="lower right")
    axes[0].set_yticks(scores.index, scores["model"])
    return figure


@styled()
def histograms_figure(histograms: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    """Draw the paper's Figure 3 for every model."""
    models = histograms.groupby("model", sort=False)
    n_rows = math.ceil(len(models) / 4)
    figure, axes = new_figure(n_rows, min(len(models), 4), height_in=0.6 + 1.7 * n_rows, sharey=True)
    doh = scores.set_index("model")["doh"]
    for axis, (name, bins) in zip(axes, models, strict=False):
        axis.bar(bins["low"] + 0.03, bins["random"], 0.04, color=GREY, label="random")
        axis.bar(bins["low"] + 0.07, bins["people"], 0.04, color=BLUE, label="observers")
        axis.set(title=f"{name}: {doh[str(name)]:.1f}", xlim=(0, 1), xticks=[0, 0.5, 1])
    for axis in axes[len(models) :]:
        axis.remove()
    axes[0].legend()
    figure.supxlabel("Highest value in the aperture, over the map's highest", fontsize="medium")
    figure.supylabel("Share of saccades", fontsize="medium")
    return figure


@styled()
def time_course_figure(by_number: pd.DataFrame, by_time: pd.DataFrame, event: str) -> Figure:
    """Draw the paper's Figure 4a, by saccade number and by time."""
    figure, axes = new_figure(1, 2, sharey=True)
    _lines(axes[0], by_number, by_number["number"])
    _lines(axes[1], by_time, by_time["until_ms"] - BIN_MS / 2)
    axes[0].set(xlabel=f"Saccade number after {event}", ylabel=_DOH, xticks=by_number["number"].unique())
    axes[1].set(xlabel=f"Time after {event} (ms)", xlim=(0, by_time["until_ms"].max()))
    _legend(figure, axes[0])
    return figure


@styled()
def agreement_figure(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw the paper's Figures 4b and 4c: a panel for each titled table of quartiles."""
    figure, axes = new_figure(1, len(tables), width_in=2 + 3.5 * len(tables), sharey=True)
    for axis, (title, table) in zip(axes, tables.items(), strict=True):
        _lines(axis, table, table["quartile"])
        in_degrees = "up_to_area_deg2" in table
        limits = table.groupby("quartile")["up_to_area_deg2" if in_degrees else "up_to_area_share"].first()
        labels = [f"\u2264 {limit if in_degrees else 100 * limit:,.1f}" for limit in limits]
        axis.set_xticks(limits.index, labels)
        unit = "deg\u00b2" if in_degrees else "% of the picture"
        axis.set(title=title, xlabel=f"Area round everyone's gaze ({unit})", xlim=(0.6, 4.4))
    axes[0].set_ylabel(_DOH)
    _legend(figure, axes[0])
    return figure


@styled()
def classes_figure(table: pd.DataFrame, column: str) -> Figure:
    """Draw each model's DOH and its standard error, side by side for each class in `column`."""
    figure, (axis,) = new_figure()
    classes, models = table.groupby(column, sort=False), table["model"].unique()
    offsets = (np.arange(len(classes)) - (len(classes) - 1) / 2) * 0.5 / len(classes)
    marks = [
        axis.errorbar(np.arange(len(models)) + offset, rows["doh"], rows["doh_se"], fmt="o", color=colour)
        for (_, rows), offset, colour in zip(classes, offsets, COLOURS, strict=False)
    ]
    axis.axhline(0, color=GREY, linewidth=0.8)
    axis.set_xticks(range(len(models)), models, rotation=20, ha="right", rotation_mode="anchor")
    axis.set_ylabel(_DOH)
    figure.legend(marks, list(table[column].unique()), loc="outside right upper")
    return figure


@styled()
def cues_figure(table: pd.DataFrame) -> Figure:
    """Draw what each cue adds to the learned model."""
    figure, axes = new_figure(1, 2, height_in=1 + 0.22 * len(table), sharey=True)
    labels = {"bits_added": "Log likelihood added (bits a saccade)", "nss_added": "NSS added"}
    for axis, (column, label) in zip(axes, labels.items(), strict=True):
        axis.barh(table["cue"], table[column], xerr=table[f"{column}_se"], color=BLUE, ecolor=INK)
        axis.axvline(0, color=GREY, linewidth=0.8)
        axis.set_xlabel(label)
    axes[0].invert_yaxis()
    return figure


def _lines(axis: Axes, table: pd.DataFrame, x: pd.Series) -> None:
    styles = _line_styles(list(table["model"].unique()))
    step = np.diff(x.unique()).min()
    axis.axhline(0, color=GREY, linewidth=0.8)
    if table["n"].max() < FEWEST_TO_PLOT:
        axis.text(0.5, 0.8, "too few saccades", color=GREY, ha="center", transform=axis.transAxes)
    for index, (name, style) in enumerate(styles.items()):
        rows = table[table["model"] == name]
        doh = rows["doh"].where(rows["n"] >= FEWEST_TO_PLOT)
        dodge = (index - len(styles) / 2) * step / 35  # keeps the error bars apart
        error = None if name in _REFERENCE_LINES else rows["doh_se"]
        axis.errorbar(x[rows.index] + dodge, doh, error, elinewidth=0.7, label=name, **style)


def _line_styles(models: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Choose the few models that fit in a line plot, and return the style of each.

    They are the four that the paper plots, up to two that the paper does not have, the floor and the ceiling.
    """
    colours = {name: colour for name, colour in _PAPERS_FOUR.items() if name in models}
    rest = [name for name in models if name not in (*colours, *_REFERENCE_LINES, "learned_no_centre")]
    extra = [name for name in rest if name not in PAPER_DOH.index] or ([] if colours else rest)
    colours |= zip(extra[-2:], (PURPLE, SKY), strict=False)
    styles = {name: {"color": colour, "marker": "o"} for name, colour in colours.items()}
    reference = {"color": INK, "linewidth": 1, "marker": "."}
    return styles | {name: reference | {"linestyle": line} for name, line in _REFERENCE_LINES.items()}


def _legend(figure: Figure, axis: Axes) -> None:
    figure.legend(*axis.get_legend_handles_labels(), loc="outside right upper")
