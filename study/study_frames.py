"""Data frames that were read from a study, and that a user may have filtered or edited since.

Such a frame remembers its study in `attrs`, which pandas keeps through `query`, `assign` and the like. An analysis
of the frame therefore finds all that the study knows of those trials, such as their pictures.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.files import PathLike
from .folder import is_study

CLIP_KEYS = ["subject", "session", "clip"]

NOT_IN_THE_FRAME = "not in the data frame that was given"

_STUDY = "study"


def from_study(frame: pd.DataFrame, study: PathLike) -> pd.DataFrame:
    """Return a frame that remembers its study."""
    frame.attrs[_STUDY] = str(Path(study).resolve())
    return frame


def study_of(source: object) -> Path | None:
    """Return the study from which a data frame was read, if it was, and the study is still there."""
    study = source.attrs.get(_STUDY) if isinstance(source, pd.DataFrame) else None
    return Path(study) if isinstance(study, str) and is_study(study) else None


def recorded_rows(frame: pd.DataFrame, recorded: pd.DataFrame, keys: Sequence[str]) -> np.ndarray | None:
    """Return, for each row of `frame`, the position of the row in `recorded` that has the same `keys`.

    Returns None if a key column is missing, if a row has no match, or if two rows have the same match.
    """
    if not set(keys) <= set(frame.columns):
        return None
    row_of = {key: row for row, key in enumerate(recorded[list(keys)].itertuples(index=False, name=None))}
    rows = [row_of.get(key) for key in frame[list(keys)].itertuples(index=False, name=None)]
    return None if None in rows or len(set(rows)) < len(rows) else np.array(rows, int)


def is_study_source(source: object) -> bool:
    """Tell whether gaze is to come from a study: a folder, or a data frame that lists some of a study's clips."""
    if isinstance(source, pd.DataFrame):
        return study_of(source) is not None and set(CLIP_KEYS) <= set(source.columns)
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()
