"""The 2009 paper's statistics of a map, frame by frame."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

STATISTICS = ("max", "min", "mean", "std", "max_x_cells", "max_y_cells", "offset_cells")


def map_statistics(maps: np.ndarray) -> np.ndarray:
    """Return the `STATISTICS` of maps, [frame, ..., y, x], as [frame, ..., statistic].

    `std` is the population's. The offset is the distance of the maximum from that of the frame before, and 0
    for the first frame.
    """
    cells = np.asarray(maps).reshape(*maps.shape[:-2], -1)
    y, x = np.divmod(cells.argmax(axis=-1), maps.shape[-1])
    offset = np.hypot(np.diff(x, axis=0, prepend=x[:1]), np.diff(y, axis=0, prepend=y[:1]))
    moments = cells.mean(axis=-1, dtype=float), cells.std(axis=-1, dtype=float)
    return np.stack([cells.max(axis=-1), cells.min(axis=-1), *moments, x, y, offset], axis=-1)


def tidy_statistics(maps: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return the 2009 paper's statistics of some maps, as a long table.

    Parameters
    ----------
    maps
        Maps by name, each [frame, y, x], such as `surprise` returns.

    Returns
    -------
    DataFrame
        A row for each `frame` and `feature`, with its `max`, `min`, `mean` and `std`, the cell of its maximum
        (`max_x_cells`, `max_y_cells`), and how far that moved since the frame before (`offset_cells`). Frames count
        from 1 at the first map given, like positions in a sequence.

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab import modeling
    >>> table = modeling.tidy_statistics(modeling.surprise(np.zeros((3, 64, 96, 3), np.uint8)))
    >>> table.query("feature == 'combined'")["frame"].tolist()
    [1, 2, 3]
    """
    return statistics_table({name: map_statistics(frames) for name, frames in maps.items()})


def statistics_table(statistics: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return the table of `tidy_statistics`, given each feature's [frame, statistic] array."""
    values = np.stack(list(statistics.values()), axis=1)
    rows = pd.MultiIndex.from_product(
        [range(1, len(values) + 1), list(statistics)], names=["frame", "feature"]
    )
    table = pd.DataFrame(values.reshape(len(rows), -1), rows, list(STATISTICS)).reset_index()
    return table.astype({"max_x_cells": int, "max_y_cells": int})
