"""The gaze report: the list of its sections, and the numbers that it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ....core.files import name_of
from ....core.notebook import Brief
from ...scoring.analyses import analyse
from ...scoring.model_scores import GazeScores, score_models
from ...scoring.models import GazeModels
from ...scoring.mtv_gaze import MtvGaze
from ..report import Report, Section
from .inputs import GazeReportInputs
from .sections import agreement, comparisons, cues, overview, quality, time_course
from .viewer import choose_viewed, viewer

# The page's sections, in order. One that returns None is left out.
SECTIONS: list[Callable[[GazeReportInputs], Section | None]] = [
    overview,
    viewer,
    time_course,
    agreement,
    comparisons,
    cues,
    quality,
]


@dataclass(frozen=True, repr=False)
class MtvReport(Brief):
    """The page that was written, the overall scores, the other tables by name, and what its JSON holds."""

    path: Path
    scores: GazeScores
    tables: dict[str, pd.DataFrame]
    numbers: dict[str, Any]

    def _summary(self) -> str:
        return f"{self.path}\n{self.scores._summary().replace('.notes', '.scores.notes')}"

    def _main_table(self) -> pd.DataFrame:
        return self.scores._main_table()


def analysed_gaze(gaze: MtvGaze, models: GazeModels, view: Sequence[str], seed: int) -> GazeReportInputs:
    """Score the models, and run the paper's analyses."""
    viewed = choose_viewed(gaze.data, gaze.cuts_ms, view)  # first, so that a wrong name costs no time
    scores = score_models(models, seed=seed)
    scores = replace(scores, notes=[*gaze.notes, *scores.notes])
    analyses = analyse(scores.scoreboard, gaze.data.landings, gaze.data.extents, gaze.cuts_ms)
    return GazeReportInputs(gaze, models, scores, analyses, viewed, seed, dict(analyses.tables))


def gaze_report(inputs: GazeReportInputs) -> Report:
    """Return the page."""
    gaze, scores = inputs.gaze, inputs.scores
    sections = [section for make_section in SECTIONS if (section := make_section(inputs))]
    numbers = {
        "n": len(inputs.analyses.saccades),
        "scores": scores.table,
        **inputs.tables,
        "absent": inputs.analyses.absent,
        "left_out": scores.left_out,
        "notes": scores.notes,
        "cuts_ms": gaze.cuts_ms,
        "trials": gaze.trials,
        "account": gaze.account and gaze.account.record(),
    }
    subtitle = f"{name_of(gaze.data.source)}, analysed as by Carmi & Itti (2006)"
    return Report("Saliency and gaze", subtitle, sections, numbers, scores.simulated)
