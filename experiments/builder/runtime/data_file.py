"""The run's CSV file.

PsychoPy writes its own only at the end, and so loses everything in a crash. This one holds the same rows and
columns, those of any routine that you add too, and is saved during every trial.
"""

import csv
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from .errors import CannotRun

# Every file begins with these, even if its run showed no trial.
FIRST_COLUMNS = (
    "participant",
    "session",
    "trial",
    "sequence",
    "source_sequence",
    "condition",
    "practice",
    "pilot",
    "target_present",
    "response",
    "correct",
    "response_ms",
    "timing",
    "timing_ok",
    "late_frames",
    "focus_lost",
    "sequence_number",
    "latin_square_row",
)


def save_rows(rows: Sequence[Mapping[str, object]], path: Path) -> None:
    """Replace a file in one step, so that a crash or a power cut leaves either the old rows or the new."""
    columns = list(dict.fromkeys(chain(FIRST_COLUMNS, *rows)))
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the -sig
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(row.get, columns) for row in rows)
        file.flush()
        os.fsync(file.fileno())
    spare = path.with_name(f"{path.stem}_latest.csv")
    try:
        partial.replace(path)
    except PermissionError:  # Windows locks a file that Excel or a virus scanner has open
        partial.replace(spare)
    else:
        with suppress(OSError):
            spare.unlink()


def saved_rows(folder: Path) -> Iterator[dict[str, str]]:
    """Yield the rows of all the CSV files in a folder, also of those that a spreadsheet has saved again."""
    for path in sorted(folder.glob("[!.~]*.csv")):
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            separator = max(",;\t", key=file.readline().count)
            file.seek(0)
            try:
                yield from csv.DictReader(file, delimiter=separator, restval="")
            except csv.Error as error:
                raise CannotRun(
                    f"{path.name} cannot be read ({error}). Move it out of the data folder."
                ) from error
