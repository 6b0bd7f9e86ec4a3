"""Reading RSVP sets, from files, data frames or sequences."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import pandas as pd

from ..core.arguments import as_tuple, wording
from ..core.errors import InputError
from ..core.files import PathLike, checksum, existing_file, name_of
from ..core.results import provenance, read_record, sidecar
from ..core.tables import MISSING, Table, read_table
from .rsvp.sequences import RsvpSequence
from .rsvp.set_files import SET_KIND, sequence_table
from .rsvp.sets import PICTURE_COLUMN, RsvpSet

LIMIT_SEQUENCES = 200_000
LIMIT_LENGTH = 99


SetSource = PathLike | pd.DataFrame | RsvpSet | Sequence[RsvpSequence]
SetSources = SetSource | Sequence[SetSource]


def read_set(path: SetSource, *, check_pictures: bool = True) -> RsvpSet:
    """Read an RSVP set.

    Parameters
    ----------
    path
        A set's file; a data frame with the same columns; a list of sequences, which has no further columns; or a set.
        Pictures' paths count from the file's folder or, in a data frame, from the working folder.
    check_pictures
        Refuse a set that names a picture which does not exist.

    Returns
    -------
    RsvpSet

    Examples
    --------
    >>> from surpriselab import stimuli
    >>> original = stimuli.read_set("set.csv")
    >>> original
    <RsvpSet: 120 sequences, 60 with a target; original; in set.csv>
    >>> stimuli.read_set(original.to_frame().dropna(subset="target_position"))
    <RsvpSet: 60 sequences, 60 with a target; original; not written>
    >>> original["set_0002"] is original[1]
    True
    """
    if isinstance(path, RsvpSet):
        return _checked(path, check_pictures)
    if isinstance(path, str | os.PathLike):
        return _read_file(Path(path), check_pictures)
    if not isinstance(path, pd.DataFrame):
        path = sequence_table(_only_sequences(path), None, Path.as_posix)
    table = read_table(path, ["sequence", "target_position"])
    return RsvpSet(sequences=_sequences(table, check_pictures), table=table)


def _read_file(path: Path, check_pictures: bool) -> RsvpSet:
    table = read_table(path, ["sequence", "target_position"])
    record = read_record(sidecar(path), SET_KIND) if sidecar(path).is_file() else {}
    return RsvpSet(
        sequences=_sequences(table, check_pictures),
        table=table,
        path=path,
        sha256=checksum(path),
        settings=record.get("settings", {}),
        facts={name: value for name, value in record.items() if name not in provenance(SET_KIND, {})},
    )


def _only_sequences(given: object) -> tuple[RsvpSequence, ...]:
    sequences = as_tuple(given)
    if not all(isinstance(each, RsvpSequence) for each in sequences):
        raise InputError(
            f"A set is a path, a data frame, an RsvpSet or a list of sequences; not a {type(given).__name__}."
        )
    return cast(tuple[RsvpSequence, ...], sequences)


def _checked(rsvp_set: RsvpSet, check_pictures: bool) -> RsvpSet:
    """Check a set in memory again: it may have been sliced, or its pictures deleted, since it was read."""
    _check_names(rsvp_set.table)
    if check_pictures:
        for picture in {picture for sequence in rsvp_set for picture in sequence.pictures}:
            existing_file(picture)
    return rsvp_set


def _check_names(table: Table) -> None:
    if not 0 < len(table) <= LIMIT_SEQUENCES:
        raise InputError(f"{table.path}: holds {len(table)} sequences; a set needs 1 to {LIMIT_SEQUENCES:,}.")
    table.require(
        ~table.text("sequence", required=True).duplicated(), "sequence", "a name that no other row has"
    )


def _sequences(table: Table, check_pictures: bool) -> tuple[RsvpSequence, ...]:
    _check_names(table)
    names = table.text("sequence")
    pictures = _pictures(table, check_pictures)
    targets = _positions(table, "target_position", len(pictures[0]))
    decoys = _positions(table, "decoy_position", len(pictures[0]))
    sources, conditions = _text_or(table, "source_sequence", names), _text_or(table, "condition", "original")
    return tuple(
        RsvpSequence(name, shown, target, None if target else decoy, source, condition)
        for name, shown, target, decoy, source, condition in zip(
            names, pictures, targets, decoys, sources, conditions, strict=True
        )
    )


def given_sets(sources: SetSources, *, check_pictures: bool = True) -> list[RsvpSet]:
    """Read one set or several, in any of the forms that `read_set` takes."""
    each: tuple[Any, ...] = (sources,) if isinstance(sources, pd.DataFrame | RsvpSet) else as_tuple(sources)
    if each and isinstance(each[0], RsvpSequence):
        each = (each,)
    return [read_set(source, check_pictures=check_pictures) for source in each]


def set_names(sets: Iterable[RsvpSet]) -> list[str]:
    """Return what a result records of the sets that it was made from."""
    return [name_of(one.label) for one in sets]


def set_files(sets: Iterable[RsvpSet]) -> list[Path]:
    """Return the files of those sets that have one."""
    return [one.path for one in sets if one.path]


def read_sets(sources: SetSources, *, check_pictures: bool = True) -> list[RsvpSet]:
    """Read sets that are used together, so that no two of their sequences may share a name."""
    sets = given_sets(sources, check_pictures=check_pictures)
    first_seen: dict[str, str] = {}
    for one in sets:
        for sequence in one.sequences:
            if sequence.name in first_seen:
                raise InputError(
                    f"{one.label}: sequence {sequence.name!r} is also in {first_seen[sequence.name]}. "
                    "Give each set once, and each sequence a name of its own. New sets are named after their files"
                    + wording(python=", or by `name`.", command_line=".")
                )
            first_seen[sequence.name] = one.label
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
    matches = [match for key in table.cells if (match := PICTURE_COLUMN.fullmatch(str(key)))]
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
