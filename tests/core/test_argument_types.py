import inspect
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pytest

from support.public import FUNCTIONS
from surpriselab import workflows
from surpriselab.core import InputError
from surpriselab.core.argument_types import checks_types

FRAME = pd.DataFrame({"a": [1]})


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (
            lambda: workflows.score_rsvp_set("set.csv", FRAME),
            "`output` cannot be a DataFrame. It takes text or a path",
        ),
        (
            lambda: workflows.report_rsvp([FRAME, FRAME], "a.html"),
            "`data` cannot be a list that holds a DataFrame",
        ),
        (
            lambda: workflows.train_rsvp_predictor("study", network=True),
            "`network` cannot be True. It takes a Variant",
        ),
        (
            lambda: workflows.extract_saccades(FRAME, observer=1),
            "`observer` cannot be 1. It takes text or None",
        ),
        (
            lambda: workflows.make_rsvp_set("a", "b", "10"),
            "`n_sequences` cannot be '10'. It takes a whole number",
        ),
        (
            lambda: workflows.make_rsvp_set("a", "b", 10, size_px=96),
            "`size_px` cannot be 96. It takes a pair",
        ),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(slip, message):
    with pytest.raises(InputError, match=message):
        slip()


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name.startswith("workflows.")])
def test_every_workflow_checks_every_argument(name):
    function = FUNCTIONS[name]
    parameters = inspect.signature(function).parameters
    required = {
        each: 1 if one.annotation is int else "a"
        for each, one in parameters.items()
        if one.default is one.empty
    }
    for each, one in parameters.items():
        if one.annotation is not bool:
            with pytest.raises(InputError, match=f"`{each}` cannot be"):
                function(**required | {each: object()})


def test_whatever_python_would_take_passes():
    @checks_types
    def function(count: int, rate: float, size: tuple[int, int], names: Sequence[str], flag: bool):
        return "ran"

    assert function(np.int64(3), 20, [96, 64], "one", 1) == "ran"
    assert function(3, np.float32(0.5), np.array([96, 64]), pd.Series(["a"]), np.True_) == "ran"
    assert function(3, 0.5, (96, 64), (name for name in "ab"), False) == "ran"
