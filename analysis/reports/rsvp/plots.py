"""The figures of the RSVP report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ....modeling.rsvp.masking import FEATURES
from ....modeling.rsvp.predictors.scores import PAPER_OBSERVERS, confusion_matrix
from ...rsvp.time_courses import mean_surprise
from ..figures import (
    BLUE,
    CLASS_COLOURS,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    condition_colours,
    new_figure,
    styled,
)

_MOST_NAMED = 24
_TIME_LABEL = "Time from the target (ms)"


def percent_axes(axes: Axes, which: str = "y") -> None:
    """Make the x axis, the y axis or both run from 0 to 100%."""
    for name in which:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1, 0))
        axes.set(**{f"{name}lim": (-0.03, 1.03)})


def _condition_label(name: str) -> str:
    """Give each property that was matched a line of its own, so that shortening does not hide it."""
    return "\nsame ".join(map(short_label, name.split("_same_")[:3]))


def short_label(name: str, length: int = 18) -> str:
    """Shorten a name to fit in a figure."""
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return printable if len(printable) <= length else printable[: length - 1] + "\u2026"


@styled()
def observers_figure(observers: pd.DataFrame) -> Figure:
    """Draw each observer's rates and, where they exist, sensitivity and response time."""
    panels = {
        "Said yes": {"hit_rate": ("hits", BLUE), "false_alarm_rate": ("false alarms", ORANGE)},
        "Signal detection": {"d_prime": ("d'", GREEN), "criterion": ("criterion", PURPLE)},
        "Median response time (ms)": {"median_rt_ms": ("all", GREY), "median_hit_rt_ms": ("hits", BLUE)},
    }
    known = observers.dropna(axis=1, how="all")
    panels = {title: series for title, series in panels.items() if series.keys() & set(known)}
    named = len(observers) <= _MOST_NAMED
    figure, axes = new_figure(
        1, len(panels), height_in=1.3 + 0.17 * min(len(observers), _MOST_NAMED), sharey=True
    )
    for panel, (title, series) in zip(axes, panels.items(), strict=True):
        for column, (label, colour) in series.items():
            if column in known:
                panel.plot(known[column].astype(float), range(len(known)), "o", color=colour, label=label)
        panel.grid(axis="y", color="#eceef1")
        panel.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0, handletextpad=0)
        panel.set_title(title, pad=18)
    percent_axes(axes[0], "x")
    axes[0].set_yticks(
        range(len(known)) if named else [], map(short_label, known["subject"]) if named else []
    )
    axes[0].set(ylim=(len(known) - 0.5, -0.5), ylabel="Observer")
    return figure


@styled()
def distribution_figure(distribution: pd.DataFrame) -> Figure:
    """Draw how many sequences had each hit rate, against independent observers."""
    figure, (axes,) = new_figure(width_in=6.5, height_in=2.8)
    rates, edge = distribution["hit_rate"], 1 / PAPER_OBSERVERS
    colours = np.select([rates <= edge, rates >= 1 - edge], [RED, BLUE], "#c3c8ce")
    axes.bar(rates, distribution["sequences"], 0.85 / (len(rates) - 1), color=colours)
    axes.plot(rates, distribution["if_independent"], "o-", color=INK, label="if observers were independent")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="Observers who found the target", ylabel="Sequences", xticks=np.linspace(0, 1, 5))
    figure.legend(loc="outside upper center")
    return figure


def _draw_classes(axes: Axes, table: pd.DataFrame) -> None:
    axes.axvline(0, color="#dfe3e8", linewidth=1)
    for name, colour in CLASS_COLOURS.items():
        mean, margin = table[name], table[f"{name}_margin"]
        axes.fill_between(
            table["time_ms"], mean - margin, mean + margin, color=colour, alpha=0.15, linewidth=0
        )
        axes.plot(table["time_ms"], mean, ".-", color=colour, label=name)


@styled()
def gain_figure(classes: Mapping[str, np.ndarray], gain: pd.DataFrame) -> Figure:
    """Draw Fig 3: the sequence of each class with the median masking, and the classes' average gain."""
    figure, (examples, average) = new_figure(1, 2)
    middle = len(gain) // 2
    for name, colour in CLASS_COLOURS.items():
        courses = mean_surprise(classes[name])
        masking = courses[:, [middle - 1, middle + 1]].mean(axis=1) - courses[:, middle]
        examples.plot(gain["time_ms"], courses[np.argsort(masking)[len(masking) // 2]], ".-", color=colour)
    examples.set(title="(A) One typical sequence of each class", xlabel=_TIME_LABEL, ylabel="Mean surprise")
    _draw_classes(average, gain)
    average.set(title="(B) All of them", xlabel=_TIME_LABEL, ylabel="Gain over the sequence's mean")
    average.legend()
    return figure


@styled()
def features_figure(comparison: pd.DataFrame, label: str) -> Figure:
    """Draw Fig 4, 5 or 6, from the rows of `class_comparison` for one statistic."""
    figure, axes = new_figure(2, 4, height_in=4.6, sharex=True)
    figure.set_layout_engine(None)  # automatic layout would take most of the report's run time
    figure.subplots_adjust(0.085, 0.1, 0.99, 0.89, wspace=0.32, hspace=0.25)
    for panel, feature in zip(axes, FEATURES, strict=True):
        rows = comparison[comparison["feature"] == feature]
        _draw_classes(panel, rows)
        for column, fill in (("p_bonferroni", "white"), ("p_bonferroni_figure", INK)):
            times = rows["time_ms"][rows[column] < 0.05]
            on_top = panel.get_xaxis_transform()
            panel.plot(times, np.full(len(times), 0.97), "o", color=INK, mfc=fill, ms=4, transform=on_top)
        title = feature.replace("orientation_", "Gabor ").replace("_", "/")
        if feature[-1].isdigit():  # an orientation, in degrees
            title += "\u00b0"
        panel.set(title=title.capitalize(), xticks=rows["time_ms"].iloc[1::4].round())
        panel.margins(y=0.12)
        panel.yaxis.set_major_locator(MaxNLocator(4))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="upper right", ncols=2)
    figure.supxlabel(_TIME_LABEL, size=9)
    figure.supylabel(label, x=0.005, size=9)
    return figure


@styled()
def retest_figure(conditions: pd.DataFrame, targets: pd.DataFrame) -> Figure:
    """Draw each condition's hit rate with its interval, over those of the single observers."""
    figure, (axes,) = new_figure(width_in=6.5)
    names, places = list(conditions["condition"]), np.arange(len(conditions))
    each = targets.pivot_table("response", "condition", "subject").reindex(names)
    axes.plot(places, each.to_numpy(dtype=float), ".-", color=GREY, alpha=0.35, linewidth=0.8)
    rows = conditions[["hit_rate", "low", "high"]].to_numpy(dtype=float)
    for place, (rate, low, high), colour in zip(places, rows, condition_colours(names), strict=True):
        axes.plot([place, place], [low, high], color=colour, linewidth=3)
        axes.plot(place, rate, "o", color=colour, markersize=9, markeredgecolor="white")
    axes.set_xticks(places, map(_condition_label, names), rotation=30 if len(names) > 5 else 0)
    axes.set(ylabel="Hit rate", xlim=(-0.5, len(names) - 0.5))
    percent_axes(axes)
    return figure


def _draw_calibration(axes: Axes, rows: pd.DataFrame, colour: str, label: str | None = None) -> None:
    """Draw observed against predicted hit rates, in bins of the prediction."""
    bins = pd.qcut(rows["predicted"].round(2), min(6, 1 + len(rows) // 15), labels=False, duplicates="drop")
    binned = rows[["predicted", "observed"]].groupby(np.nan_to_num(bins))
    means, errors = binned.mean(), binned["observed"].sem()
    axes.errorbar(means["predicted"], means["observed"], 1.96 * errors, fmt="o", color=colour, label=label)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlabel="Predicted hit rate", ylabel="Observed hit rate")
    percent_axes(axes, "xy")


@styled()
def promise_figure(promised: pd.DataFrame, conditions: list[str]) -> Figure:
    """Draw observed against promised hit rates in each condition."""
    figure, (axes,) = new_figure(width_in=5.6, height_in=3.8)
    sequences = promised.groupby(["condition", "sequence"]).agg(
        predicted=("hit_rate", "mean"), observed=("response", "mean")
    )
    for name, colour in zip(conditions, condition_colours(conditions), strict=True):
        _draw_calibration(axes, sequences.loc[[name]], colour, _condition_label(name).lstrip("_"))
    figure.legend(loc="outside right upper")
    return figure


@styled()
def held_out_figure(held_out: pd.DataFrame) -> Figure:
    """Draw Fig 8's confusion matrix beside the calibration of the same predictions."""
    figure, (matrix, calibration) = new_figure(1, 2, height_in=3.9)
    counts = confusion_matrix(held_out["predicted"].to_numpy(), held_out["observed"].to_numpy())
    edges = np.arange(len(counts) + 1) - 0.5
    matrix.pcolormesh(edges, edges, counts, cmap="Blues", vmin=0, vmax=1.7 * counts.max())
    for predicted, observed in np.argwhere(counts):
        matrix.text(observed, predicted, counts[predicted, observed], ha="center", va="center", size=8)
    matrix.set(title="Sequences by rank", xlabel="Observed hits out of 8", ylabel="Predicted hits out of 8")
    matrix.set(xticks=range(len(counts)), yticks=range(len(counts)), aspect=1)
    _draw_calibration(calibration, held_out, BLUE)
    calibration.set_title("Calibration")
    return figure


@styled()
def scores_figure(validation: Mapping[str, Any]) -> Figure:
    """Draw Fig 9: the paper's score for its two baselines, and for each network or the default predictor."""
    bars = [("naive guess", validation["naive_score"], 0), ("Bayes guess", validation["bayes_score"], 0)]
    networks = [
        (row["network"], row["paper_score"], row["paper_score_margin"])
        for row in validation.get("networks", [])
    ]
    predictors = networks or [("default predictor", validation["paper_score"], 0)]
    names, scores, margins = zip(*bars, *predictors, strict=True)
    figure, (axes,) = new_figure(width_in=7.5, height_in=0.8 + 0.3 * len(names))
    colours = [GREY if index < len(bars) else BLUE for index in range(len(names))]
    drawn = axes.barh(names, 1 - np.array(scores), 0.65, xerr=margins if networks else None, color=colours)
    axes.bar_label(drawn, [f"{score:.1%} correct" for score in scores], padding=5)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.set(xlabel="Expected error (Eq 7)", ylim=(len(names) - 0.5, -0.5))
    axes.margins(x=0.3)
    return figure
