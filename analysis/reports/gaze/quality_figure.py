"""The figure on which to judge a recording and its saccades before trusting them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...gaze.quality import Excerpt, Quality
from ..figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure, styled

_MOST_POINTS = 20_000


@styled()
def quality_figure(saccades: pd.DataFrame, quality: Quality) -> Figure:
    """Draw the best and the worst tracked seconds, the main sequence, and where data were lost."""
    figure, axes = new_figure(2, 2, width_in=11, height_in=6.5, width_ratios=(2, 1))
    _draw_excerpt(axes[0], "Least loss", quality.best)
    _draw_excerpt(axes[2], "Most loss", quality.worst)
    _draw_main_sequence(axes[1], saccades)
    _draw_loss(axes[3], quality)
    if quality.best:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower left", ncols=4)
    return figure


def _draw_excerpt(axes: Axes, title: str, excerpt: Excerpt | None) -> None:
    if excerpt is None:
        axes.set_title(f"{title}: no valid samples")
        axes.set_axis_off()
        return
    trace = excerpt.trace
    start_ms, end_ms = trace.time_ms[0], trace.time_ms[-1]
    pauses = np.flatnonzero(np.diff(trace.time_ms) > 3 * trace.period_ms) + 1
    time_s = (trace.time_ms - start_ms) / 1000
    limit_deg = 1.0
    for name, values, scale, colour in zip(
        "xy", (trace.x_px, trace.y_px), excerpt.px_per_deg, (BLUE, GREEN), strict=True
    ):
        position_deg = np.where(trace.valid, values - np.median(values[trace.valid]), np.nan) / scale
        axes.plot(
            *(np.insert(row, pauses, np.nan) for row in (time_s, position_deg)),
            color=colour,
            lw=1,
            marker=".",  # a sample between two lost ones has no line
            markersize=1,
            label=name,
        )
        limit_deg = max(limit_deg, min(30, 1.1 * np.nanmax(np.abs(position_deg))))
    shown = excerpt.saccades[excerpt.saccades["onset_ms"].between(start_ms, end_ms)]
    spans = np.column_stack([shown["onset_ms"] - start_ms, shown["offset_ms"] - shown["onset_ms"]]) / 1000
    full_height = {"transform": axes.get_xaxis_transform(), "linewidth": 0, "alpha": 0.35}
    axes.broken_barh(spans.tolist(), (0, 1), color=ORANGE, label="saccade", **full_height)
    axes.fill_between(time_s, 0, 1, where=(~trace.valid).tolist(), color=GREY, label="lost", **full_height)
    axes.set(ylim=(-limit_deg, limit_deg), ylabel="gaze from its median (deg)")
    axes.set_xlabel(f"seconds from {start_ms:.0f} ms on the tracker's clock")
    axes.margins(x=0)
    axes.set_title(f"{title} ({excerpt.lost_share:.0%}): {excerpt.label[:60]}")


def _draw_main_sequence(axes: Axes, saccades: pd.DataFrame) -> None:
    shown = saccades.iloc[:: 1 + len(saccades) // _MOST_POINTS]
    alpha = float(np.clip(20 / np.sqrt(len(shown) + 1), 0.1, 0.7))
    axes.scatter(shown["amplitude_deg"], shown["peak_deg_per_s"], 7, BLUE, alpha=alpha, lw=0, rasterized=True)
    axes.set(xlim=(0.2, 50), ylim=(10, 1500), xscale="log", yscale="log")
    axes.set(xlabel="amplitude (deg)", ylabel="peak speed (deg/s)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set_title(f"Main sequence ({len(saccades):,} saccades)")


def _draw_loss(axes: Axes, quality: Quality) -> None:
    courses = np.array(quality.loss_courses, ndmin=2)
    colours = LinearSegmentedColormap.from_list("loss", ["#E4EEF5", RED])
    extent = (0, 1, len(courses) + 0.5, 0.5)
    image = axes.imshow(
        courses, colours, vmin=0, vmax=1, aspect="auto", interpolation="nearest", extent=extent
    )
    axes.figure.colorbar(image, format=PercentFormatter(1), label="samples lost (white: not recording)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    unit = "trial" if "stimulus" in quality.rows[0] else "recording"
    axes.set(xlabel=f"time through the {unit}", ylabel=unit)
    axes.set_title(f"Data loss ({quality.lost_share:.1%})")
