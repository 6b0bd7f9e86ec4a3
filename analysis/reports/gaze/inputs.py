"""What the sections of the gaze report are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...scoring.analyses import Analyses
from ...scoring.model_scores import GazeScores
from ...scoring.models import GazeModels
from ...scoring.mtv_gaze import MtvGaze


@dataclass(frozen=True)
class GazeReportInputs:
    """The gaze, the models, and their scores.

    Attributes
    ----------
    viewed
        The stimuli that the viewer plays.
    tables
        What the JSON file holds, by name. A section adds its own tables here.
    """

    gaze: MtvGaze
    models: GazeModels
    scores: GazeScores
    analyses: Analyses
    viewed: Sequence[str]
    seed: int
    tables: dict[str, pd.DataFrame]
