import numpy as np
import pytest

from surpriselab.core import InputError
from surpriselab.core.labelled import labelled


@pytest.fixture
def array():
    return labelled(np.arange(6.0).reshape(2, 3), frame=range(-1, 1), name=("a", "b", "c"))


def test_selection_goes_by_label_and_not_by_index(array):
    assert array.sel(frame=-1, name="c") == 2
    assert array.sel(name="b").labels == {"frame": range(-1, 1)}
    with pytest.raises(InputError, match="no frame 1"):
        array.sel(frame=1)
    with pytest.raises(InputError, match="no axis 'time'. Choose from: frame, name"):
        array.sel(time=0)


def test_nothing_that_is_computed_from_it_keeps_labels_that_may_no_longer_fit(array):
    for derived in (array[::-1], array + 1, array.mean(axis=0), array.T, array.reshape(3, 2), np.flip(array)):
        assert not getattr(derived, "labels", None)
    assert type(array.max()) is np.float64
