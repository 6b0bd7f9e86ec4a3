"""The data of an experiment that `rsvp export` wrote. It needs no options, and its folder holds its sets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import is_litter, read_json
from ...core.results import read_record
from ...core.tables import Table, TableSource
from ...stimuli.rsvp.builder_folder import DATA_FOLDER, EXPORT_KIND, RECORD_FILE
from ...stimuli.rsvp.sets import PICTURE_COLUMN, RsvpSet
from ...stimuli.rsvp_sets import given_sets
from ...study.rsvp.trial_columns import FOCUS_LOST
from .table_sequences import sequences_by_name
from .trial_rows import has_value

_MARKS = ("sequence_number", "latin_square_row", "trial", "response", "timing", "focus_lost")


class Export(NamedTuple):
    """An exported experiment's folder, the part of its data that was asked for, and its `export.json`."""

    folder: Path
    data: Path
    record: dict[str, Any]

    def sets(self) -> list[RsvpSet]:
        """Read the sets that it shows."""
        names = self.record.get("sets", ())
        return given_sets([self.folder / name for name in names], check_pictures=False)

    def unfinished(self, listing: pd.DataFrame, included: pd.Index) -> list[str]:
        """Return a note on the included sessions that stopped early, if any did."""
        n_trials = self.record.get("n_trials", 0)
        sessions = listing.loc[included].reindex(columns=["subject", "session"]).fillna({"session": "1"})
        stopped = [
            f"{row['subject']}, session {row['session']} ({row['count']} of {n_trials})"
            for row in sessions.value_counts(sort=False).reset_index().to_dict("records")
            if row["count"] < n_trials
        ]
        return [f"Not finished: {'; '.join(stopped)}."] if stopped else []


def find_export(source: TableSource) -> Export | None:
    """Return the export, given its folder, or a folder or file up to two levels inside it."""
    if isinstance(source, pd.DataFrame) or not Path(source).exists():
        return None
    if _is_export(Path(source)):
        folder, data = Path(source), Path(source, DATA_FOLDER)
    elif folder := next(filter(_is_export, Path(source).resolve().parents[:2]), None):
        data = Path(source)
    else:
        return None
    if not data.is_file() and all(map(_holds_no_trials, data.glob("*"))):
        raise InputError(f"{data}: there is no data yet. Copy it here from the lab's computer.")
    return Export(folder, data, read_record(folder / RECORD_FILE, EXPORT_KIND))


def _is_export(folder: Path) -> bool:
    try:
        return read_json(folder / RECORD_FILE).get("kind") == EXPORT_KIND
    except InputError:  # there is none, or a lab has a file of its own by that name
        return False


def _holds_no_trials(file: Path) -> bool:
    return is_litter(file.name) or is_by_product(file)


def is_by_product(file: Path) -> bool:
    """Tell whether a file is one that PsychoPy leaves beside an export's table. A lone .psydat is worth a mention."""
    return file.suffix == ".log" or (file.suffix == ".psydat" and file.with_suffix(".csv").is_file())


def is_from_export(table: Table) -> bool:
    """Tell whether an exported experiment wrote a table, wherever that now lies."""
    return all(name in table for name in _MARKS)


def export_trial_rows(table: Table) -> Table:
    """Leave out the rows of a questionnaire. They are told by `trial`, since a sequence may be called NA."""
    return replace(table, cells=table.cells[has_value(table, "trial") & (table.text("sequence") != "")])


def timing_verdicts(table: Table) -> pd.Series:
    """Return each trial's verdict as a study has it, in which a lost focus takes the place of any other."""
    return table.text("timing").mask(table.booleans("focus_lost").fillna(False).astype(bool), FOCUS_LOST)


def check_pictures_were_shown(
    trials: pd.DataFrame, own_columns: pd.DataFrame, sets: Sequence[RsvpSet]
) -> None:
    """Refuse data from another export, or from changed conditions files. Pictures are named by their content."""
    known = sequences_by_name(sets)
    columns = sorted(filter(PICTURE_COLUMN.fullmatch, own_columns.columns))
    shown = own_columns[columns].fillna("").to_numpy().tolist()
    expected = {name: [f"pictures/{path.name}" for path in one.pictures] for name, (one, _) in known.items()}
    for name, place, cells in zip(trials["sequence"], trials["place"], shown, strict=True):
        pictures = [cell for cell in cells if cell.startswith("pictures/")]
        if pictures and name in expected and pictures != expected[name]:
            raise InputError(
                f"{place}: sequence {name!r} was shown with other pictures, or in another order, than in "
                f"{known[name][1].path}. Move this file to the experiment that wrote it, or give the set that was "
                f"shown with {argument('sets')}."
            )
