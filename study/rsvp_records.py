"""The records of RSVP sessions: writing trials as they happen, and reading a study's trials."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from .bids import marks, stimulus_presentation, tsv_text
from .errors import InputError
from .files import PathLike, checksum, write_json, write_text
from .folder import locate
from .parallel import parallel_map
from .screen import Screen
from .sessions import Entry, Session, read_sessions

# Each column of a trial: its type, and its description in the BIDS sidecar.
_COLUMNS = {
    "trial": ("int64", "Place in the session, from 1, counting practice."),
    "sequence": ("str", "The sequence's name in its set."),
    "source_sequence": ("str", "The sequence of which this one is an ordering."),
    "condition": ("str", "The ordering's condition."),
    "target_present": ("bool", "1 if the stream held a target."),
    "target_position": ("Int64", "The target's place in the stream, from 1."),
    "response": ("boolean", "1 for yes, 0 for no."),
    "correct": ("boolean", "1 if the response matches target_present."),
    "exposure": ("int64", "How often this person had been shown the target (without one, the sequence)."),
    "practice": ("bool", "1 for a practice trial."),
    "interrupted": ("bool", "1 if the session stopped before the answer. The trial was not shown again."),
    "late_frames": ("Int64", "Refreshes missed, from fixation to the end of the stream."),
    "timing": ("str", "ok; late; late_near_target (the target or a neighbour stayed too long); too_fast."),
    "pilot": ("bool", "1 if the session was run without passing the rig check."),
    "simulated": ("bool", "1 if no person gave this response."),
}
_TIMES = dict.fromkeys(("onset_s", "duration_ms", "response_ms"), "float64")


class PictureSequence(Protocol):
    """What the records need to know of a sequence."""

    @property
    def name(self) -> str: ...
    @property
    def pictures(self) -> Sequence[Path]: ...
    @property
    def target_position(self) -> int | None: ...


def picture_checksums(sequences: Iterable[PictureSequence]) -> dict[Path, str]:
    """Return the SHA-256 of each picture, reading it once however many sequences use it."""
    paths = list(dict.fromkeys(path for sequence in sequences for path in sequence.pictures))
    return dict(zip(paths, parallel_map(checksum, paths), strict=True))


def fingerprint(sequence: PictureSequence, checksums: Mapping[Path, str]) -> str:
    """Return a checksum of what a sequence shows: its pictures, their order, and which is the target."""
    content = "".join(checksums[path] for path in sequence.pictures) + str(sequence.target_position)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def read_rsvp_trials(study: PathLike) -> pd.DataFrame:
    """Return every RSVP trial that was begun in a study, a row each, with nothing left out.

    Besides the columns of the BIDS events file there are `subject`, `session`, `response_ms` (from the
    first picture), `fingerprint` (see `check_unchanged`) and `timing_ok`. An analysis of people keeps rows
    with `timing_ok` and none of `practice`, `interrupted`, `pilot` and `simulated`.
    """
    tables = [trial_table(session, session.shown()) for session in read_sessions(study, "rsvp")]
    if not sum(map(len, tables)):
        raise InputError(f"{study}: no RSVP trials here. Record some with `rsvp run` or `rsvp simulate`.")
    return pd.concat(tables, ignore_index=True)


def trial_table(session: Session, shown: list[Entry]) -> pd.DataFrame:
    """Return trials of one session in the form of `read_rsvp_trials`."""
    name = session.name
    types = {"subject": "str", "session": "str"} | {column: kind for column, (kind, _) in _COLUMNS.items()}
    types |= _TIMES | {"fingerprint": "str"}
    table = pd.DataFrame(shown, columns=list(types)).assign(
        subject=name.subject, session=name.session, pilot=name.pilot, simulated=name.simulated
    )
    table["target_present"] = table["target_position"].notna()
    table["correct"] = table["response"].astype("boolean") == table["target_present"]
    return table.astype(types).assign(timing_ok=table["timing"].isin(["ok", "late"]))


def recorded_sets(study: PathLike, trials: pd.DataFrame) -> list[Path]:
    """Return the set files from which `trials` (rows of `read_rsvp_trials`) came, practice sets aside."""
    keys = ["subject", "session", "pilot", "simulated"]
    wanted = set(trials[keys].itertuples(index=False, name=None))
    found: dict[str, Path] = {}
    for session in read_sessions(study, "rsvp"):
        if tuple(session.plan[key] for key in keys) not in wanted:
            continue
        for used in session.plan["sets"]:
            path = found.get(used["sha256"]) or locate(session.root, used["locations"])
            if path is None:
                raise InputError(
                    f"{session.root / used['locations'][0]}: {session.name} was shown this set, "
                    "which is no longer there. Put it back, or give it with --set."
                )
            found[used["sha256"]] = path
    return list(dict.fromkeys(found.values()))


def check_unchanged(trials: pd.DataFrame, sequences: Sequence[PictureSequence]) -> None:
    """Refuse sequences that have the names of those in `trials`, but not the pictures that were shown."""
    checksums = picture_checksums(sequences)
    current = trials["sequence"].map({each.name: fingerprint(each, checksums) for each in sequences})
    changed = trials[current.notna() & (current != trials["fingerprint"])]
    if len(changed):
        trial = changed.iloc[0]
        raise InputError(
            f"Sequence {trial['sequence']!r} or one of its pictures has changed since sub-{trial['subject']} "
            "saw it. Restore the set that was shown."
        )


def write_rsvp_files(session: Session) -> pd.DataFrame:
    """Bring the session's BIDS files and its table of pictures up to date; return its trials."""
    shown = session.shown()
    trials = trial_table(session, shown)
    write_text(session.bids_path("events.tsv"), tsv_text(_events(trials)))
    write_json(session.bids_path("events.json"), _sidecar(session))
    if not session.name.simulated:
        write_text(session.folder / "pictures.tsv", tsv_text(_pictures(session, shown)))
    return trials


def append_event(session: Session, trial: Entry) -> None:
    """Add a trial to the BIDS events file, so that it is current even if the process is killed."""
    with session.bids_path("events.tsv").open("a", encoding="utf-8", newline="") as file:
        file.write(tsv_text(_events(trial_table(session, [trial])), header=False))


def _events(trials: pd.DataFrame) -> pd.DataFrame:
    seconds = {
        "onset": trials["onset_s"],
        "duration": trials["duration_ms"] / 1000,
        "response_time": trials["response_ms"] / 1000,
    }
    return pd.concat([pd.DataFrame(seconds).round(6), trials[list(_COLUMNS)]], axis=1)


def _sidecar(session: Session) -> dict[str, Any]:
    name, settings = session.name, session.plan["settings"]
    sidecar: dict[str, Any] = {
        "TaskName": name.task_label,
        "TaskDescription": "Say whether a rapid stream of photographs held a target.",
        "Instructions": settings["rsvp"]["text"]["instructions"],
        "onset": {"Description": "The first picture's flip, by the software's clock.", "Units": "s"},
        "response_time": {"Description": "From the first picture's flip to the key press.", "Units": "s"},
    }
    sidecar |= {column: {"Description": text} for column, (_, text) in _COLUMNS.items()}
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
            pictures[picture]["path"],
            pictures[picture]["sha256"],
            round(trial["onset_s"] + trial["flips_ms"][index] / 1000, 6),
            round(trial["flips_ms"][index + 1] - trial["flips_ms"][index], 3),
            trial["late_by_picture"][index],
        )
        for trial in shown
        if "flips_ms" in trial
        for index, picture in enumerate(trial["pictures"])
    ]
    columns = ["trial", "sequence", "position", "picture", "sha256", "onset_s", "duration_ms", "late_frames"]
    return pd.DataFrame(rows, columns=columns)
