"""`mtv report`: all of Carmi & Itti's analyses of some gaze, on one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..analysis.reports.gaze import sections as page
from ..analysis.reports.gaze.viewer import LONGEST_MS, choose_viewed, viewer_data
from ..analysis.reports.report import Report, Section, Widget, check_report_output, write_report
from ..analysis.scoring.analyses import analyse
from ..analysis.scoring.cues import cue_contributions
from ..analysis.scoring.model_scores import GazeScores, score_models
from ..analysis.scoring.models import MODELS, GazeModels, choose_models
from ..analysis.scoring.mtv_gaze import MtvGaze, load_mtv_gaze
from ..core.files import PathLike, name_of
from ..core.labels import own_names
from ..core.workers import using_workers

_KIND = "MTV report"


@dataclass(frozen=True)
class MtvReport:
    """The page that was written, the overall scores, the other tables by name, and what its JSON holds."""

    path: Path
    scores: GazeScores
    tables: dict[str, pd.DataFrame]
    numbers: dict[str, Any]


def report_mtv(
    data: PathLike,
    output: PathLike,
    *,
    stimuli: PathLike | None = None,
    px_per_deg: float | None = None,
    group: str | None = None,
    models: Sequence[str] = MODELS,
    maps: Mapping[str, PathLike] | None = None,
    weights: PathLike | None = None,
    leaky: bool = True,
    view: Sequence[str] = (),
    include_pilot: bool = False,
    include_simulated: bool = False,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> MtvReport:
    """Write the report on a study's MTV sessions, or on a table of saccades or fixations.

    The options that are not described here are those of `score_gaze`.

    Parameters
    ----------
    stimuli
        The folder of the videos: needed with a table, or if a study's clips have moved.
    group
        The column, of the table or of the study's participants.tsv, whose groups to compare.
    view
        Which stimuli the viewer plays; by default as many as fit.
    include_pilot, include_simulated
        Use a study's pilot sessions, or its simulated ones beside people's.
    """
    with using_workers(workers, scheduler):
        path = check_report_output(output, _KIND)
        included = {"include_pilot": include_pilot, "include_simulated": include_simulated}
        gaze = load_mtv_gaze(data, stimuli, px_per_deg=px_per_deg, group=group, **included)
        chosen = choose_models(gaze.data, models, maps or {}, weights=weights, leaky=leaky)
        viewed = choose_viewed(gaze.data, gaze.cuts_ms, view)
        scores = score_models(chosen, seed=seed)
        scores = replace(scores, notes=[*gaze.notes, *scores.notes])
        analyses = analyse(scores.scoreboard, gaze.data.landings, gaze.data.extents, gaze.cuts_ms)
        sections = [
            page.overview(analyses, scores.table, scores.settings, scores.notes),
            _viewer(gaze, chosen, viewed),
            page.time_course(analyses),
            page.agreement(analyses),
            page.comparisons(analyses),
        ]
        tables = dict(analyses.tables)
        if chosen.learned:
            tables["cues"] = cue_contributions(gaze.data, chosen.learned, seed=seed)
            sections.append(page.cues(tables["cues"], chosen.learned.credit))
        own = gaze.data.own_columns.rename(
            columns=own_names(gaze.data.own_columns.columns, analyses.saccades.columns, "own")
        )
        sections.append(page.quality(analyses, scores.left_out, gaze.trials, gaze.account, own))
        numbers = {"n": len(analyses.saccades), "scores": scores.table, **tables}
        numbers |= {"absent": analyses.absent, "left_out": scores.left_out, "notes": scores.notes}
        numbers |= {
            "cuts_ms": gaze.cuts_ms,
            "trials": gaze.trials,
            "account": gaze.account and gaze.account.record(),
        }
        subtitle = f"{name_of(gaze.data.source)}, analysed as by Carmi & Itti (2006)"
        report = Report("Saliency and gaze", subtitle, sections, numbers, scores.simulated)
        record = write_report(report, path, _KIND, scores.settings | included | {"group": group})
        return MtvReport(path, scores, tables, record)


def _viewer(gaze: MtvGaze, models: GazeModels, viewed: Sequence[str]) -> Section:
    words = (
        "Rings are the observers' gaze, over a model's map scaled to its own maximum. The page holds small "
        f"copies of stimuli ({len(viewed)} of {len(gaze.data.stimuli)}, up to {LONGEST_MS / 1000:g} s of each), "
        "so share it only where you may share them."
    )
    data = viewer_data(models, viewed, gaze.cuts_ms) | {"simulated": gaze.data.simulated}
    return Section("Viewer", [words, Widget("mtv_viewer.html", data)])
