"""The tables that are made from an RSVP session's journal. Rows are added to them, and never taken away."""

import csv
import io
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...core.edited_tables import EditedTable
from ...core.files import readable, write_json, write_text
from ...core.tables import column_key
from ..bids import marks, stimulus_presentation, tsv_text
from ..record_formats import Entry
from ..screen import Screen
from ..sessions import Session
from .records import TRIAL_COLUMNS, own_column_names, trial_table


class WrittenTrials(NamedTuple):
    """A session's `trial_table`, and whether `events.tsv` matches it exactly, so that `append_event` is safe."""

    trials: pd.DataFrame
    events_are_current: bool


def write_rsvp_files(session: Session) -> WrittenTrials:
    """Bring the session's BIDS files and its table of pictures up to date."""
    shown = session.shown()
    if not session.bids_path("events.json").exists():
        write_json(session.bids_path("events.json"), _sidecar(session))
    if not session.name.simulated:
        _extend(session.folder / "pictures.tsv", tsv_text(_pictures(session, shown)))
    trials = trial_table(session, shown)
    return WrittenTrials(trials, _extend(session.bids_path("events.tsv"), events_text(session, trials)))


def append_event(session: Session, trial: Entry) -> None:
    """Add a trial to the BIDS events file, so that it is current even if the process is killed."""
    with session.bids_path("events.tsv").open("a", encoding="utf-8", newline="") as file:
        file.write(events_text(session, trial_table(session, [trial]), header=False))


def _extend(path: Path, text: str) -> bool:
    """Bring a table up to date with `text`, without losing edits. Return whether it now equals `text`.

    A file that holds just the start of `text` is written anew. Any other was edited, so only the trials that
    it lacks are added.
    """
    content = path.read_bytes().rstrip(b"\0") if path.exists() else b""
    wanted = text.encode()
    if wanted.startswith(content):
        if wanted != content:
            write_text(path, text)
        return True
    table = EditedTable(path, "trial")
    present = {row.get("trial") for row in table.rows.values()}
    rows = csv.DictReader(io.StringIO(text), delimiter="\t")
    table.append(
        {column_key(name): cell for name, cell in row.items()} for row in rows if row["trial"] not in present
    )
    return False


def events_text(session: Session, trials: pd.DataFrame, *, header: bool = True) -> str:
    """Return a `trial_table` as rows of `events.tsv`."""
    seconds = {
        "onset": trials["onset_s"],
        "duration": trials["duration_ms"] / 1000,
        "response_time": trials["response_ms"] / 1000,
    }
    columns = [*TRIAL_COLUMNS, *own_column_names(session).values()]
    return tsv_text(pd.concat([pd.DataFrame(seconds).round(6), trials[columns]], axis=1), header=header)


def _sidecar(session: Session) -> dict[str, Any]:
    name, settings = session.name, session.plan["settings"]
    sidecar: dict[str, Any] = {
        "TaskName": name.task_label,
        "TaskDescription": "Say whether a rapid stream of photographs held a target.",
        "Instructions": settings["rsvp"]["text"]["instructions"],
        "onset": {"Description": "The first picture's flip, by the software's clock.", "Units": "s"},
        "response_time": {"Description": "From the first picture's flip to the key press.", "Units": "s"},
    }
    sidecar |= {column: {"Description": text} for column, (_, text) in TRIAL_COLUMNS.items()}
    own = own_column_names(session).items()
    sidecar |= {column: {"Description": f"The set's column {heading}."} for heading, column in own}
    if not name.simulated:
        sidecar |= stimulus_presentation(Screen(**session.plan["screen"]), session.plan["refresh_hz"])
    return sidecar | marks(pilot=name.pilot, simulated=name.simulated)


def _pictures(session: Session, shown: list[Entry]) -> pd.DataFrame:
    """List each picture of each stream that ran to its end, with its flip time."""
    pictures = session.plan["pictures"]
    rows = [
        (
            trial["trial"],
            trial["sequence"],
            index + 1,
            readable(pictures[picture]["path"]),
            pictures[picture]["sha256"],
            round(trial["onset_s"] + trial["flips_ms"][index] / 1000, 6),
            round(trial["flips_ms"][index + 1] - trial["flips_ms"][index], 3),
            trial["late_by_picture"][index],
        )
        for trial in shown
        if trial.keys() >= {"onset_s", "flips_ms", "late_by_picture"}
        and len(trial["flips_ms"]) > len(trial["late_by_picture"]) == len(trial["pictures"])
        for index, picture in enumerate(trial["pictures"])
    ]
    columns = ["trial", "sequence", "position", "picture", "sha256", "onset_s", "duration_ms", "late_frames"]
    return pd.DataFrame(rows, columns=columns)
