"""NumPy arrays that know what their axes are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import InputError
from .positions import as_index

if TYPE_CHECKING:
    import pandas as pd


class LabelledArray(np.ndarray):
    """A NumPy array whose axes have names, and whose entries along each axis have labels.

    Indexing and arithmetic work as in NumPy, and give plain arrays.

    Attributes
    ----------
    labels
        Each axis's name, in order, with the labels along it.
    """

    labels: dict[str, Sequence[Any]] = {}  # noqa: RUF012 (a reshaped or transposed array has none)

    @property
    def dims(self) -> tuple[str, ...]:
        """The names of the axes."""
        return tuple(self.labels)

    def sel(self, **chosen: Any) -> Any:
        """Select by label, as in `statistics.sel(feature="combined", statistic="mean")`."""
        for axis, label in chosen.items():
            if axis not in self.labels:
                raise InputError(f"There is no axis {axis!r}. Choose from: {', '.join(self.labels)}.")
            if as_index(label, axis) not in self.labels[axis]:
                raise InputError(f"There is no {axis} {label!r}. Choose from: {self.labels[axis]}.")
        index = [
            labels.index(chosen[axis]) if axis in chosen else slice(None)
            for axis, labels in self.labels.items()
        ]
        remaining = {axis: labels for axis, labels in self.labels.items() if axis not in chosen}
        return labelled(self[*index], **remaining) if remaining else self[*index]

    def to_frame(self) -> "pd.DataFrame":
        """Return a long table, with a column for each axis and the column `value`."""
        import pandas as pd  # slow to load, and maps do not need it

        rows = pd.MultiIndex.from_product(list(self.labels.values()), names=self.dims)
        return pd.DataFrame({"value": np.asarray(self).ravel()}, rows).reset_index()

    def __getitem__(self, index: Any) -> Any:
        for each in index if isinstance(index, tuple) else (index,):
            as_index(each, "An array's index")
        return np.asarray(self)[index]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        if not self.labels:
            return repr(np.asarray(self))
        axes = ", ".join(f"{axis}: {len(labels)}" for axis, labels in self.labels.items())
        return f"<LabelledArray [{axes}] of {self.dtype}>"


def labelled(values: np.ndarray, **labels: Sequence[Any] | None) -> LabelledArray:
    """Name an array's axes, in order. An axis without labels is numbered from 0."""
    array = np.asarray(values).view(LabelledArray)
    array.labels = {
        axis: range(length) if given is None else given
        for (axis, given), length in zip(labels.items(), array.shape, strict=True)
    }
    return array
