"""The one style of figure. Figures are plain Matplotlib objects: no pyplot, so no window and no backend."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
GREY, INK = "#8A919A", "#22272E"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK, GREY)

CLASS_COLOURS = {"easy": BLUE, "hard": RED}
_CONDITION_COLOURS = {"original": INK, "made_easy": BLUE, "made_hard": RED} | CLASS_COLOURS

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "surpriselab",  # the same figure gives the same file
    "text.color": INK,
    "text.parse_math": False,  # a $ in a user's label must not start a formula
    "text.usetex": False,
    "xtick.color": INK,
    "ytick.color": INK,
}


@contextmanager
def styled() -> Iterator[None]:
    """Apply our style, to a `with` block or, as `@styled()`, to a function that draws."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG's viewer has its own fonts
        yield


def condition_colours(conditions: list[str]) -> list[str]:
    """Return a colour for each RSVP condition: easy ones are always blue, and hard ones red."""
    spare, others = (GREEN, PURPLE, SKY, ORANGE, GREY), sorted(set(conditions) - _CONDITION_COLOURS.keys())
    return [_CONDITION_COLOURS.get(name) or spare[others.index(name) % len(spare)] for name in conditions]


class _NotebookFigure(Figure):
    """A figure that a notebook can show, although it was not made through pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png")


def new_figure(
    rows: int = 1, columns: int = 1, *, width_in: float = 9, height_in: float = 3.2, **subplot_options: Any
) -> tuple[Figure, np.ndarray]:
    """Return a figure and its axes as a flat array. Call it, and draw, inside `styled`."""
    figure = _NotebookFigure((width_in, height_in), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **subplot_options).ravel()


@styled()
def figure_bytes(figure: Figure, file_format: str = "svg", *, simulated: bool = False) -> bytes:
    """Return a figure as an SVG, PNG or PDF file, marked if it shows simulated data."""
    mark = figure.text(
        0.5, 0.5, "SIMULATED", color=GREY, alpha=0.2, size=30, weight="bold", ha="center", va="center"
    )
    mark.set_visible(simulated)
    file = io.BytesIO()
    figure.savefig(file, format=file_format, dpi=150, metadata={"Date": None} if file_format == "svg" else {})
    mark.remove()
    return file.getvalue()
