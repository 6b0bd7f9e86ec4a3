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
from .records import own_column_names, trial_table
from .trial_columns import DESIGN_TRIAL_COLUMNS, TRIAL_COLUMNS, design_columns, question_kinds

_TASKS = {
    "yes_no": "Say whether a rapid stream of photographs held a target.",
    "confidence": "Rate how sure you are that a rapid stream of photographs held a target.",
    "category": "Name the category of the target in a rapid stream of photographs.",
}


class WrittenTrials(NamedTuple):
    """A session's `trial_table`, and whether `events.tsv` matches it exactly, so that `append_event` is safe."""

    trials: pd.DataFrame
    events_are_current: bool


def write_rsvp_files(session: Session) -> WrittenTrials:
    """Bring the session's BIDS files and its tables of pictures and triggers up to date."""
    shown = session.shown()
    if not session.bids_path("events.json").exists():
        write_json(session.bids_path("events.json"), _sidecar(session))
    if not session.name.simulated:
        _extend(session.folder / "pictures.tsv", tsv_text(_pictures(session, shown)))
    if len(triggers := _triggers(shown)):
        _extend(session.folder / "triggers.tsv", tsv_text(triggers))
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
    columns = [*TRIAL_COLUMNS, *design_columns(session.plan), *own_column_names(session).values()]
    return tsv_text(pd.concat([pd.DataFrame(seconds).round(6), trials[columns]], axis=1), header=header)


def _sidecar(session: Session) -> dict[str, Any]:
    name, settings = session.name, session.plan["settings"]
    sidecar: dict[str, Any] = {
        "TaskName": name.task_label,
        "TaskDescription": " Then, about a second target: ".join(
            _TASKS[kind] for kind in question_kinds(session.plan)
        ),
        "Instructions": "\n\n".join(
            each["instructions"] for each in session.plan.get("questions", [settings["rsvp"]["text"]])
        ),
        "onset": {"Description": "The first picture's flip, by the software's clock.", "Units": "s"},
        "response_time": {"Description": "From the first picture's flip to the key press.", "Units": "s"},
    }
    sidecar |= {column: {"Description": text} for column, (_, text) in TRIAL_COLUMNS.items()}
    sidecar |= {
        column: {"Description": DESIGN_TRIAL_COLUMNS[column][1]} for column in design_columns(session.plan)
    }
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
            round(offset_ms - trial["flips_ms"][index], 3),
            trial["late_by_picture"][index],
            round(trial["flips_ms"][index + 1] - offset_ms, 3),
        )
        for trial in shown
        if trial.keys() >= {"onset_s", "flips_ms", "late_by_picture"}
        and len(trial["flips_ms"]) > len(trial["late_by_picture"]) == len(trial["pictures"])
        for index, (picture, offset_ms) in enumerate(
            zip(trial["pictures"], trial.get("offsets_ms", trial["flips_ms"][1:]), strict=False)
        )
    ]
    columns = ["trial", "sequence", "position", "picture", "sha256", "onset_s", "duration_ms", "late_frames"]
    table = pd.DataFrame(rows, columns=[*columns, "blank_ms"])
    return table if "blank_ms" in session.plan.get("design", ()) else table[columns]


def _triggers(shown: list[Entry]) -> pd.DataFrame:
    """List each trigger that was sent, with its time on the clock of `events.tsv`."""
    rows = [
        (trial["trial"], event, code, round(trial["onset_s"] + time_ms / 1000, 6))
        for trial in shown
        for event, code, time_ms in (*trial.get("triggers", ()), *trial.get("second_triggers", ()))
    ]
    return pd.DataFrame(rows, columns=["trial", "event", "code", "onset_s"])
