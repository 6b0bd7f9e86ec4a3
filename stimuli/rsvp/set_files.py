"""Writing a set's file: a row for each sequence, which also loads as a PsychoPy conditions file."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, checksum, text_checksum
from ...core.results import check_output
from ...core.tables import check_table_name, table_text
from .sequences import RsvpSequence

SET_KIND = "RSVP set"
# The columns that a set has only if its design needs them, with their types.
DESIGN_COLUMNS = {
    "second_target_position": "Int64",
    "second_decoy_position": "Int64",
    "picture_ms": "Float64",
    "blank_ms": "Float64",
    "target_category": "str",
    "second_target_category": "str",
}


def practice_path(set_path: PathLike) -> Path:
    """Return where `rsvp make` puts the practice set that goes with a set."""
    path = Path(set_path)
    return path.with_name(f"{path.stem}_practice.csv")


def set_table(
    sequences: Sequence[RsvpSequence], path: PathLike, extra: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the table of a set that will be written to `path`, with `extra` columns before the pictures."""
    folder = Path(path).resolve().parent

    @cache
    def relative(picture: Path) -> str:
        same_drive = picture.anchor == folder.anchor
        text = Path(os.path.relpath(picture, folder)).as_posix() if same_drive else picture.as_posix()
        return f"./{text}" if text[0] in "=+-@['" else text  # a spreadsheet or PsychoPy would evaluate these

    return sequence_table(sequences, extra, relative)


def sequence_table(
    sequences: Sequence[RsvpSequence], extra: pd.DataFrame | None, spell: Callable[[Path], str] | None
) -> pd.DataFrame:
    """Return a row for each sequence. `spell` turns a picture's path into its cell; None leaves pictures out."""
    described = pd.DataFrame(
        {
            "sequence": [sequence.name for sequence in sequences],
            "target_position": pd.array([sequence.target_position for sequence in sequences], "Int64"),
            "decoy_position": pd.array([sequence.decoy_position for sequence in sequences], "Int64"),
            "source_sequence": [sequence.source for sequence in sequences],
            "condition": [sequence.condition for sequence in sequences],
        }
    ).join(design_table(sequences))
    if spell is None:
        return pd.concat([described, extra], axis=1)
    pictures = pd.DataFrame([list(map(spell, sequence.pictures)) for sequence in sequences])
    return pd.concat(
        [described, extra, pictures.rename(columns=lambda index: f"image_{index + 1:02}")], axis=1
    )


def design_table(sequences: Sequence[RsvpSequence]) -> pd.DataFrame:
    """Return those of the `DESIGN_COLUMNS` that some of these sequences use."""
    table = pd.DataFrame(index=range(len(sequences)))
    for name, kind in DESIGN_COLUMNS.items():
        values = [getattr(sequence, name) for sequence in sequences]
        if any(values):
            column = pd.Series(values, dtype=kind)
            table[name] = column.convert_dtypes() if kind == "Float64" else column  # 50, not 50.0
    return table


def check_set_output(path: PathLike, table: pd.DataFrame | None = None, *, overwrite: bool) -> None:
    """Refuse to overwrite a different set with `table`: responses cannot be analysed without their set.

    Without `table`, check only what can be checked before the work is done.
    """
    path = check_output(check_table_name(path), SET_KIND)
    if table is None or overwrite or not path.exists() or not path.stat().st_size:
        return
    if checksum(path) != text_checksum(table_text(table)):
        raise InputError(
            f"{path}: holds a different set, which people may have seen. Choose another name, or add "
            f"{argument('overwrite', True)}."
        )
