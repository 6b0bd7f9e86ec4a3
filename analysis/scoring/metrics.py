"""How well a map predicts where a saccade lands: DOH, KL, AUC, shuffled AUC and NSS.

DOH is the "difference of histograms" of Carmi & Itti (2006), sections 2.6 to 2.8. They draw one random
saccade for each real one; here the baseline counts every cell of the map, which is the limit of many such draws.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...core.kernels import compiled
from ...core.labelled import labelled
from ...core.notebook import counted

N_BINS = 10
BIN_MIDDLES = (np.arange(N_BINS) + 0.5) / N_BINS
APERTURE_DEG = 3.15
PAPER_RADIUS_CELLS = 4.0  # the paper's mask: rows of 1, 5, 7, 7, 9, 7, 7, 5 and 1 cells


class SaccadeScores(NamedTuple):
    """One model's scores, with an entry for each saccade."""

    bin: np.ndarray  # from 0: the tenth of the map's maximum that the aperture's maximum lies in
    baseline: np.ndarray  # [saccade, bin]: the share of uniformly random saccades in each bin
    ideal_shift: np.ndarray  # what `shift` would be for an ideal map: the paper's DOH_I
    auc: np.ndarray
    shuffled_auc: np.ndarray  # NaN without landings on other stimuli
    nss: np.ndarray
    flat: np.ndarray  # the map had one value everywhere, and scored chance

    @property
    def shift(self) -> np.ndarray:
        """How far each saccade's bin lies above the mean bin of its baseline."""
        return BIN_MIDDLES[self.bin] - self.baseline @ BIN_MIDDLES

    def __repr__(self) -> str:
        return f"<SaccadeScores: {counted(len(self.bin), 'saccade')}, DOH {self.doh():.1f}>"

    def doh(self) -> float:
        """Return the difference of histograms in per cent: 0 is chance, 100 an ideal map."""
        ideal = self.ideal_shift.sum()
        return float(100 * self.shift.sum() / ideal) if ideal > 0 else np.nan

    def histograms(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the shares of people's saccades and of random saccades in each bin."""
        count = max(len(self.bin), 1)
        return np.bincount(self.bin, minlength=N_BINS) / count, self.baseline.sum(axis=0) / count

    def kl(self) -> float:
        """Return the divergence of people's histogram from the baseline's, in nats."""
        people, baseline = self.histograms()
        used = people > 0  # the baseline includes the cells that people chose, so it is above 0 there
        return float(people[used] @ np.log(people[used] / baseline[used])) if used.any() else np.nan

    def take(self, which: np.ndarray) -> "SaccadeScores":
        """Return the scores of the saccades that a mask or an index array selects."""
        return SaccadeScores(*(field[which] for field in self))

    @staticmethod
    def join(parts: Sequence["SaccadeScores"]) -> "SaccadeScores":
        """Return several batches of saccades as one."""
        return SaccadeScores(*map(np.concatenate, zip(*parts, strict=True)))


def score_maps(
    maps: ArrayLike,
    rows: ArrayLike,
    columns: ArrayLike,
    *,
    radius_cells: ArrayLike = PAPER_RADIUS_CELLS,
    negatives: np.ndarray | None = None,
) -> SaccadeScores:
    """Score saccades, each on its own map.

    Parameters
    ----------
    maps
        [saccade, y, x], or one [y, x] map for all. A map with negative values is raised to start at 0.
    rows, columns
        The cell in which each saccade landed, from 0. A cell off the map is an error.
    radius_cells
        The aperture of DOH and KL, for all saccades or for each: the cells whose centres lie this near.
    negatives
        [y, x]: how many landings on other stimuli fell in each cell, for the shuffled AUC.

    Returns
    -------
    SaccadeScores

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab.analysis import score_maps
    >>> ideal = np.zeros((30, 40))
    >>> ideal[12, 20] = 1
    >>> round(score_maps(ideal, [12], [20]).doh())
    100
    """
    maps = np.asarray(maps, dtype=np.float32)
    maps = np.ascontiguousarray(maps[None] if maps.ndim == 2 else maps)
    rows, columns = np.array(rows, dtype=np.int64, ndmin=1), np.array(columns, dtype=np.int64, ndmin=1)
    radii = np.full(rows.shape, radius_cells, dtype=float)
    weights = np.zeros(maps.shape[1:], np.float32) if negatives is None else negatives.astype(np.float32)
    _check(maps, rows, columns, radii, weights)
    bins, baseline = np.empty(len(rows), np.int8), np.empty((len(rows), N_BINS))
    ideal_shift, values = np.empty(len(rows)), np.empty((4, len(rows)))
    for radius in np.unique(radii):
        chosen = np.flatnonzero(radii == radius)
        half_widths = _half_widths(radius, maps.shape[1:])
        _score(maps, chosen, rows, columns, half_widths, weights.ravel(), bins, baseline, values)
        ideal_shift[chosen] = ideal_doh(radius, maps.shape[1:])
    auc, negatives_below, nss, span = values
    if not np.isfinite(span).all():
        raise InputError("A map holds NaN or infinite values. Replace them with numbers.")
    total = weights.sum(dtype=float)
    return SaccadeScores(
        bins,
        labelled(baseline, saccade=None, bin=None),
        ideal_shift,
        auc,
        negatives_below / (total or np.nan),
        nss,
        span == 0,
    )


def ideal_doh(radius_cells: float, shape: Sequence[int]) -> float:
    """Return the paper's DOH_I, by which DOH is divided so that an ideal map scores 100.

    Parameters
    ----------
    radius_cells
        The aperture's radius.
    shape
        The rows and columns of cells in a map.

    Returns
    -------
    float
        0.9 times the share of the map that lies outside the aperture.

    Examples
    --------
    >>> from surpriselab import analysis
    >>> round(analysis.ideal_doh(4, (30, 40)), 3)
    0.863
    """
    height, width = shape
    row_offsets = np.abs(np.arange(height) - height // 2)
    half_widths = _half_widths(radius_cells, shape)
    widths = 2 * half_widths[row_offsets[row_offsets < len(half_widths)]] + 1
    covered = np.minimum(widths, width).sum()  # on a tiny map, only the part of the aperture that fits
    return float((BIN_MIDDLES[-1] - BIN_MIDDLES[0]) * (1 - covered / (height * width)))


def _half_widths(radius_cells: float, shape: Sequence[int]) -> np.ndarray:
    """Return how far the aperture reaches sideways in its middle row, and in each row further out."""
    radius = radius_cells + 1e-9  # a radius of exactly 4 cells survives its conversion from degrees
    offsets = np.arange(min(int(radius) + 1, shape[0]))
    return np.minimum(np.sqrt(radius**2 - offsets**2), shape[1] - 1).astype(np.int64)


def _check(
    maps: np.ndarray, rows: np.ndarray, columns: np.ndarray, radii: np.ndarray, weights: np.ndarray
) -> None:
    if maps.ndim != 3 or rows.ndim != 1 or len(maps) not in (1, len(rows)) or rows.shape != columns.shape:
        raise InputError(
            f"Got maps of shape {maps.shape}, {rows.size} rows and {columns.size} columns. "
            "Give one [y, x] map, or a map for each saccade."
        )
    if weights.shape != maps.shape[1:]:
        raise InputError(f"negatives has shape {weights.shape}; expected the map's, {maps.shape[1:]}.")
    if ((rows < 0) | (rows >= maps.shape[1]) | (columns < 0) | (columns >= maps.shape[2])).any():
        raise InputError("A saccade lands off the map. Leave such saccades out.")
    if not ((radii >= 0) & (radii < np.inf)).all():
        raise InputError("radius_cells must be a number, 0 or more.")


@compiled()
def _score(
    maps: np.ndarray,
    chosen: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    half_widths: np.ndarray,
    weights: np.ndarray,
    bins: np.ndarray,
    baseline: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill `bins`, `baseline` and `values` (AUC, negatives below, NSS, span) for the chosen saccades."""
    height, width = maps.shape[1:]
    # Rows of bins lie end to end with zeros between, so that the aperture slides in long, vectorised runs.
    stride = width + half_widths[0]
    margin = len(half_widths) * stride
    binned = np.zeros(height * stride + 2 * margin, np.uint8)
    widened, peaks = np.empty_like(binned), np.empty(height * stride, np.uint8)
    gaps = np.full(height * stride, N_BINS, np.uint8)
    for y in range(height):
        gaps[y * stride : y * stride + width] = 0
    counts = np.zeros(N_BINS)
    mean = deviation = span = 0.0
    for i in chosen:
        picture = maps[i if len(maps) > 1 else 0]
        cells = picture.reshape(height * width)
        if len(maps) > 1 or i == chosen[0]:
            low, high = _extremes(cells)
            mean, deviation = _moments(cells)
            span = high - low + 0 * mean  # `0 * mean` makes it NaN if any cell is NaN
            floor = min(low, 0.0)
            for y in range(height):
                _bin(picture[y], floor, (high - floor) or 1.0, binned[margin + y * stride :])
            _slide_aperture(binned, half_widths, stride, widened, peaks)
            _raise_to(peaks, gaps)
            for level in range(N_BINS):
                counts[level] = _count(peaks, np.uint8(level))
        value = picture[rows[i], columns[i]]
        cells_below, negatives_below = _below(cells, weights, value)
        bins[i] = peaks[rows[i] * stride + columns[i]]
        for level in range(N_BINS):
            baseline[i, level] = counts[level] / len(cells)
        values[0, i], values[1, i] = cells_below / len(cells), negatives_below
        values[2, i], values[3, i] = (value - mean) / deviation if span > 0 else 0.0, span


@compiled(fastmath=True)
def _extremes(cells: np.ndarray) -> tuple[float, float]:
    low = high = cells[0]
    for i in range(len(cells)):
        low, high = min(low, cells[i]), max(high, cells[i])
    return np.float64(low), np.float64(high)


@compiled(fastmath={"reassoc"})
def _moments(cells: np.ndarray) -> tuple[float, float]:
    origin, total, squares = np.float64(cells[0]), 0.0, 0.0  # subtracting a cell avoids rounding error
    for i in range(len(cells)):
        total += cells[i] - origin
        squares += (cells[i] - origin) ** 2
    mean = total / len(cells)
    return origin + mean, np.sqrt(squares / len(cells) - mean**2)


@compiled(fastmath={"reassoc"})
def _below(cells: np.ndarray, weights: np.ndarray, value: float) -> tuple[np.floating, np.floating]:
    """Return the number and the weight of the cells below `value`. Ties count half."""
    count = weight = np.float32(0)
    for i in range(len(cells)):
        halves = np.float32(cells[i] < value) + np.float32(cells[i] <= value)
        count += halves
        weight += halves * weights[i]
    return count / 2, weight / 2


@compiled(error_model="numpy")
def _bin(row: np.ndarray, floor: float, extent: float, bins: np.ndarray) -> None:
    for x in range(len(row)):
        bins[x] = min(np.int32((row[x] - floor) * N_BINS / extent), np.int32(N_BINS - 1))


@compiled()
def _slide_aperture(
    binned: np.ndarray, half_widths: np.ndarray, stride: int, widened: np.ndarray, peaks: np.ndarray
) -> None:
    """Set `peaks` to the highest bin in the aperture around each cell, from its narrowest rows inward."""
    margin = len(half_widths) * stride
    widened[:], peaks[:] = 0, 0
    inner = widened[margin : margin + len(peaks)]
    reach = 0
    for offset in range(len(half_widths) - 1, -1, -1):
        while reach <= half_widths[offset]:
            _raise_to(inner, binned[margin - reach :])
            _raise_to(inner, binned[margin + reach :])
            reach += 1
        _raise_to(peaks, widened[margin - offset * stride :])
        _raise_to(peaks, widened[margin + offset * stride :])


@compiled()
def _raise_to(target: np.ndarray, other: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = max(target[i], other[i])


@compiled()
def _count(values: np.ndarray, wanted: np.uint8) -> np.int32:
    count = np.int32(0)
    for i in range(len(values)):
        count = np.int32(count + (values[i] == wanted))
    return count
