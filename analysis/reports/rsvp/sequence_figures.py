"""Figures of RSVP sequences and their surprise, after Figs 2 and 3 of the 2009 paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..figures import GREEN, GREY, condition_colours, new_figure, styled

_WIDTH_IN = 14


@dataclass(frozen=True)
class ShownOrdering:
    """One ordering of a sequence: its pictures, and the combined surprise map of each."""

    name: str
    condition: str
    pictures: np.ndarray
    maps: np.ndarray
    masking: Sequence[float]  # of each target or decoy, as are the next two
    focus_positions: Sequence[int]
    roles: Sequence[str]


@styled()
def orderings_figure(orderings: Sequence[ShownOrdering], soa_ms: float | None) -> Figure:
    """Draw each ordering's film strip over its surprise maps, and their time courses below."""
    length, height, width = orderings[0].pictures.shape[:3]
    strip_in = 2 * (_WIDTH_IN - 0.8) / length * height / width + 0.35
    figure, axes = new_figure(
        len(orderings) + 1,
        1,
        width_in=_WIDTH_IN,
        height_in=strip_in * len(orderings) + 3,
        sharex=True,
        height_ratios=[strip_in] * len(orderings) + [2.8],
    )
    course, peak = axes[-1], max(float(ordering.maps.max()) for ordering in orderings)
    colours = condition_colours([ordering.condition for ordering in orderings])
    for strip, ordering, colour in zip(axes, orderings, colours, strict=False):
        _draw_strip(strip, ordering, peak, colour)
        means = ordering.maps.mean(axis=(1, 2))
        course.plot(range(1, len(means) + 1), means, "o-", color=colour, label=ordering.condition)
    first = orderings[0]
    for position, role, alpha in zip(first.focus_positions, first.roles, (0.2, 0.4), strict=False):
        course.axvspan(position - 0.5, position + 0.5, color=GREY, alpha=alpha, lw=0, label=role)
    course.set(
        xlabel=f"Position ({soa_ms:.4g} ms each)" if soa_ms else "Position",
        ylabel="Mean combined surprise",
        xticks=range(1, length + 1),
    )
    course.set_xlim(0.5, length + 0.5)
    course.legend(loc="upper center", bbox_to_anchor=(0.5, 1.12), ncols=len(orderings) + 2)
    return figure


def _draw_strip(axes: Axes, ordering: ShownOrdering, peak: float, colour: str) -> None:
    right = len(ordering.pictures) + 0.5
    axes.imshow(np.hstack(list(ordering.pictures)), extent=(0.5, right, 1, 2), aspect="auto")
    axes.imshow(
        np.hstack(list(ordering.maps)),
        extent=(0.5, right, 0, 1),
        aspect="auto",
        cmap="magma",
        vmin=0,
        vmax=peak,
    )
    axes.vlines(np.arange(1.5, right), 0, 2, color="white", lw=1)
    for position in ordering.focus_positions:
        axes.add_patch(
            Rectangle((position - 0.5, 0), 1, 2, fill=False, ec=GREEN, lw=3, clip_on=False, zorder=3)
        )
    masking = " and ".join(f"{each:+.3f}" for each in ordering.masking)
    title = f"{ordering.condition}: masking {masking}   ({ordering.name})"
    axes.set_title(title, loc="left", color=colour, parse_math=False)
    axes.set_ylim(0, 2)
    axes.set_axis_off()


@styled()
def average_course_figure(courses: Mapping[str, np.ndarray], soa_ms: float | None) -> Figure:
    """Draw each condition's mean surprise around the target, from [sequence, frame] arrays centred on it.

    Without `soa_ms`, as when rates are mixed, time is counted in pictures.
    """
    figure, (axes,) = new_figure(1, 1, width_in=7, height_in=4)
    for (condition, means), colour in zip(courses.items(), condition_colours(list(courses)), strict=True):
        times = (soa_ms or 1) * (np.arange(means.shape[1]) - means.shape[1] // 2)
        present = np.ma.masked_invalid(means)
        error = present.std(axis=0) / np.sqrt(np.maximum(present.count(axis=0) - 1, 1))
        label = f"{condition} ({len(means)} sequences)"
        axes.errorbar(times, present.mean(axis=0), error, fmt="o-", color=colour, label=label)
        axes.set_xticks(times.round())
    axes.axvline(0, color=GREY, lw=1, zorder=0)
    axes.set(
        xlabel="Time from the target (ms)" if soa_ms else "Pictures from the target",
        ylabel="Mean combined surprise, with its standard error",
    )
    axes.legend()
    return figure
