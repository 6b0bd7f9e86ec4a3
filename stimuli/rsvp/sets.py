"""An RSVP set on disk: one row a sequence, which also loads as a PsychoPy conditions file."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, checksum
from ...core.results import check_output, read_record, sidecar
from ...core.tables import MISSING, Table, check_table_name, read_table, table_text

SET_KIND = "RSVP set"
SEQUENCE_LENGTH = 20
LIMIT_SEQUENCES = 200_000
LIMIT_LENGTH = 99

_PICTURE_COLUMN = re.compile(r"image_?([0-9]{1,9})")
_OWN_COLUMNS = ("sequence", "target_position", "decoy_position", "source_sequence", "condition")


@dataclass(frozen=True)
class RsvpSequence:
    """Pictures in the order shown. Positions count from 1.

    `source` names the original of which this is a reordering; an original is its own source.
    """

    name: str
    pictures: tuple[Path, ...]
    target_position: int | None
    decoy_position: int | None
    source: str
    condition: str = "original"

    @property
    def focus_position(self) -> int | None:
        """The position around which masking is measured: the target's, or else the decoy's."""
        return self.target_position or self.decoy_position


@dataclass(frozen=True)
class RsvpSet:
    """The sequences of one file, with the table that they came from."""

    path: Path
    sequences: tuple[RsvpSequence, ...]
    table: Table

    @property
    def extra_columns(self) -> pd.DataFrame:
        """The columns that do not describe the sequences themselves, as text, under their own headings."""
        keys = [
            key
            for key in self.table.cells
            if key not in _OWN_COLUMNS and not _PICTURE_COLUMN.fullmatch(str(key))
        ]
        return self.table.cells[keys].rename(columns=self.table.headings).reset_index(drop=True)

    def described(self) -> dict[str, dict[str, Any]]:
        """Return, by name, each sequence's `condition`, its promised `hit_rate` or None, and its extra `columns`.

        In a set that names no conditions, a sequence that has another as its source is `reordered`.
        """
        table, names_conditions = self.table, "condition" in self.table
        rates = table.numbers("hit_rate") if "hit_rate" in table else [None] * len(table)
        cells = self.extra_columns.to_dict("index")
        return {
            one.name: {
                "condition": one.condition if names_conditions or one.source == one.name else "reordered",
                "hit_rate": None if pd.isna(rate) else rate,
                "columns": cells[index],
            }
            for index, (one, rate) in enumerate(zip(self.sequences, rates, strict=True))
        }


def practice_path(set_path: PathLike) -> Path:
    """Return where `rsvp make` puts the practice set that goes with a set."""
    path = Path(set_path)
    return path.with_name(f"{path.stem}_practice.csv")


def read_set(path: PathLike, *, check_pictures: bool = True) -> RsvpSet:
    """Read a set. Its pictures' paths become absolute and, with `check_pictures`, must exist."""
    table = read_table(path, ["sequence", "target_position"])
    if sidecar(path).is_file():
        read_record(sidecar(path), SET_KIND)
    if not 0 < len(table) <= LIMIT_SEQUENCES:
        raise InputError(f"{path}: holds {len(table)} sequences; a set needs 1 to {LIMIT_SEQUENCES:,}.")
    names = table.text("sequence", required=True)
    table.require(~names.duplicated(), "sequence", "a name that no other row has")
    pictures = _pictures(table, check_pictures)
    targets = _positions(table, "target_position", len(pictures[0]))
    decoys = _positions(table, "decoy_position", len(pictures[0]))
    sources, conditions = _text_or(table, "source_sequence", names), _text_or(table, "condition", "original")
    sequences = tuple(
        RsvpSequence(name, shown, target, None if target else decoy, source, condition)
        for name, shown, target, decoy, source, condition in zip(
            names, pictures, targets, decoys, sources, conditions, strict=True
        )
    )
    return RsvpSet(Path(path), sequences, table)


def read_sets(paths: Iterable[PathLike], *, check_pictures: bool = True) -> list[RsvpSet]:
    """Read several sets, in which a name must always mean the same sequence."""
    sets = [read_set(path, check_pictures=check_pictures) for path in paths]
    first_seen: dict[str, Path] = {}
    for one in sets:
        for sequence in one.sequences:
            if sequence.name in first_seen:
                raise InputError(
                    f"{one.path}: sequence {sequence.name!r} is also in {first_seen[sequence.name]}. "
                    "Give each set once, and each sequence a name of its own."
                )
            first_seen[sequence.name] = one.path
    return sets


def _text_or(table: Table, column: str, default: pd.Series | str) -> pd.Series:
    values = table.text(column) if column in table else pd.Series("", table.cells.index)
    return values.mask(values.str.lower().isin(MISSING), default)


def _positions(table: Table, column: str, length: int) -> list[int | None]:
    if column not in table:
        return [None] * len(table)
    positions = table.numbers(column)
    valid = positions.isna() | positions.isin(range(1, length + 1))
    table.require(valid, column, f"a whole number from 1 to {length}, or an empty cell for none")
    return [None if pd.isna(position) else int(position) for position in positions]


def _pictures(table: Table, must_exist: bool) -> list[tuple[Path, ...]]:
    matches = [match for key in table.cells if (match := _PICTURE_COLUMN.fullmatch(str(key)))]
    columns = {int(match[1]): match[0] for match in matches}
    length = max([*columns, 3])
    if length > LIMIT_LENGTH:
        raise InputError(f"{table.path}: sequences may hold at most {LIMIT_LENGTH} pictures, not {length}.")
    for position in range(1, length + 1):
        if position not in columns:
            raise InputError(
                f"{table.path}: no column 'image_{position:02}'. Pictures go in image_01, image_02, ..."
            )
    folder = table.path.resolve().parent

    @cache
    def located(cell: str) -> Path | None:
        path = Path(os.path.normpath(folder / cell.replace("\\", "/")))  # sets travel from Windows too
        return path if not must_exist or os.path.isfile(path) else None  # noqa: PTH113 (Path's raises on odd names)

    by_position = []
    for position in range(1, length + 1):
        paths = table.text(columns[position], required=True).map(located)
        table.require(paths.notna(), columns[position], "a picture that exists, relative to the set's folder")
        by_position.append(paths)
    return list(zip(*by_position, strict=True))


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

    described = pd.DataFrame(
        {
            "sequence": [sequence.name for sequence in sequences],
            "target_position": pd.array([sequence.target_position for sequence in sequences], "Int64"),
            "decoy_position": pd.array([sequence.decoy_position for sequence in sequences], "Int64"),
            "source_sequence": [sequence.source for sequence in sequences],
            "condition": [sequence.condition for sequence in sequences],
        }
    )
    pictures = pd.DataFrame([[relative(picture) for picture in sequence.pictures] for sequence in sequences])
    return pd.concat(
        [described, extra, pictures.rename(columns=lambda index: f"image_{index + 1:02}")], axis=1
    )


def check_set_output(path: PathLike, table: pd.DataFrame | None = None, *, overwrite: bool) -> None:
    """Refuse to put `table` in the place of a different set: responses mean nothing without theirs.

    Without `table`, check what can be checked before the work is done.
    """
    path = check_output(check_table_name(path), SET_KIND)
    if table is None or overwrite or not path.exists() or not path.stat().st_size:
        return
    if checksum(path) != hashlib.sha256(table_text(table).encode()).hexdigest():
        raise InputError(
            f"{path}: holds a different set, which people may have seen. Choose another name, or add "
            f"{argument('overwrite', True)}."
        )
