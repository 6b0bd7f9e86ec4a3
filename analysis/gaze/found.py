"""The saccades found in a file or a study, and the notes on gaze that cannot be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.labels import listed
from ...core.notebook import Brief, counted, marked, with_notes
from ...study.inclusion import Account
from ..readers.recording import SACCADE_COLUMNS
from .quality import Quality

_NOISY_DEG = 0.5
_LOWEST_TESTED_HZ = 60


@dataclass
class Found:
    """Saccades as they are gathered, a table for each trial or recording.

    A study also gives the file of each of its `videos`, and the `account` of its clips.
    """

    tables: list[pd.DataFrame] = field(default_factory=list)
    quality: Quality = field(default_factory=Quality)
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    videos: dict[str, Path] = field(default_factory=dict)
    account: Account | None = None


@dataclass(frozen=True, repr=False)
class Saccades(Brief):
    """The saccades table, and what to know before trusting it. Pass it wherever a saccades table is wanted.

    `quality` has a row for each trial, or each recording: `duration_ms`, `rate_hz`, `lost_share`,
    `noise_deg` (the median step between samples) and `saccades`.
    """

    saccades: pd.DataFrame
    quality: pd.DataFrame
    notes: tuple[str, ...]
    simulated: bool

    def _summary(self) -> str:
        return marked(
            with_notes(counted(len(self.saccades), "saccade"), len(self.notes)), simulated=self.simulated
        )

    def _main_table(self) -> pd.DataFrame:
        return self.saccades.round(2)

    def rounded(self) -> pd.DataFrame:
        """Return the table as its file holds it. Onsets are rounded down, so that none moves into the next frame."""
        onset_ms = np.floor(self.saccades["onset_ms"] * 1000 + 1e-6) / 1000
        return self.saccades.assign(onset_ms=onset_ms).round(3)


def summarised(found: Found) -> Saccades:
    """Join the saccades that were found, and add notes on gaze that cannot be trusted."""
    quality, notes = pd.DataFrame(found.quality.rows), list(found.notes)
    if len(quality):
        notes += _quality_notes(quality)
    table = _table(found)
    if "on_stimulus" in table and (off_share := 1 - table["on_stimulus"].mean()) > 0.5:
        notes.append(
            f"{off_share:.0%} of the saccades land off their stimulus. Check that its rectangle is in screen "
            "pixels from the top left."
        )
    return Saccades(table, quality, tuple(notes), found.simulated)


def _quality_notes(quality: pd.DataFrame) -> Iterator[str]:
    if n_noisy := (quality["noise_deg"] > _NOISY_DEG).sum():
        yield (
            f"Gaze jumps by over {_NOISY_DEG} deg a sample in {n_noisy} of {len(quality)} recordings "
            f"or trials, so small saccades are missed there. Check {argument('px_per_deg')}, and look at "
            f"{argument('figure')}."
        )
    if len(slow := quality[quality["rate_hz"] < 0.95 * _LOWEST_TESTED_HZ]):
        yield (
            f"The gaze of {listed(slow['observer'])} has as few as {slow['rate_hz'].min():.0f} samples a second. "
            f"The detector is validated only down to {_LOWEST_TESTED_HZ} Hz. Below that it misses small saccades, "
            "and their times and speeds are rough."
        )
    totals = quality.groupby("observer")["saccades"].sum()
    if (totals == 0).any():
        yield (
            f"No saccade was found for {listed(totals.index[totals == 0])}. "
            "Was their gaze lost, or are their trials on another clock?"
        )


def _table(found: Found) -> pd.DataFrame:
    table = pd.concat(found.tables, ignore_index=True)
    first = [name for name in ("observer", "stimulus", *SACCADE_COLUMNS) if name in table]
    table = table[[*first, *table.columns.drop(first)]]
    return table.astype({"frame": "Int64"}) if "frame" in table else table
