"""What both kinds of predictor share: splitting the data by target, and the form of a result."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

FOLDS = 10
HELD_OUT_RATIO = 4  # the likelihood ratio on held-out answers that a part of the model needs to be kept
Model = TypeVar("Model")


@dataclass(frozen=True)
class Training(Generic[Model]):
    """The result of training.

    `model` has only the parts that held-out data supports, and `whole_model` has them all. `held_out` has each
    sequence's prediction by a fit that never saw its target, or NaN.
    """

    model: Model
    whole_model: Model
    has_skill: bool
    order_matters: bool
    validation: dict[str, Any]
    held_out: np.ndarray


def split_by_target(targets: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Deal targets at random into parts, and return each sequence's part."""
    distinct, index = np.unique(targets, return_inverse=True)
    return rng.permutation(len(distinct))[index] % parts
