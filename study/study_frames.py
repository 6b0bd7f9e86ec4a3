"""Data frames that were read from a study, and that a user may have filtered or edited since.

Such a frame remembers its study in `attrs`, which pandas keeps through `query`, `assign` and the like. An analysis
of the frame therefore finds all that the study knows of those trials, such as their pictures.
"""

import os
from pathlib import Path

import pandas as pd

from ..core.files import PathLike
from ..core.tables import TableSource, source_path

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
    return Path(study) if isinstance(study, str) and Path(study).is_dir() else None


def study_folder(source: TableSource) -> Path:
    """Return the study's folder, for a source that `is_study_source`."""
    return study_of(source) or source_path(source)


def is_study_source(source: object) -> bool:
    """Tell whether gaze is to come from a study: a folder, or a data frame that lists some of a study's clips."""
    if isinstance(source, pd.DataFrame):
        return study_of(source) is not None and set(CLIP_KEYS) <= set(source.columns)
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()
