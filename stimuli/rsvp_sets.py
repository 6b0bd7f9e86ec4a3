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
from ..core.labels import one_spelling
from ..core.results import provenance, read_record, sidecar
from ..core.tables import MISSING, Table, read_table
from .rsvp.sequences import RsvpSequence
from .rsvp.set_files import SET_KIND, sequence_table
from .rsvp.sets import PICTURE_COLUMN, RsvpSet
from .rsvp.stream_design import LENGTH_RANGE
from .rsvp.timing import DURATION_RANGE_MS, PAPER_PICTURE_MS, pictures_ms

LIMIT_SEQUENCES = 200_000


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
    decoys = [None if target else decoy for target, decoy in zip(targets, decoys, strict=True)]
    design = (
        _second_positions(table, targets, decoys, len(pictures[0])) | _durations(table) | _categories(table)
    )
    rows = zip(names, pictures, targets, decoys, sources, conditions, strict=True)
    return tuple(
        RsvpSequence(*row, **{name: column[index] for name, column in design.items()})
        for index, row in enumerate(rows)
    )


def _second_positions(
    table: Table, targets: list[int | None], decoys: list[int | None], length: int
) -> dict[str, list[Any]]:
    columns = {
        name: _positions(table, name, length) for name in ("second_target_position", "second_decoy_position")
    }
    firsts = [target or decoy or 1 for target, decoy in zip(targets, decoys, strict=True)]
    for name, seconds in columns.items():
        is_later = [not second or second > first for first, second in zip(firsts, seconds, strict=True)]
        table.require(pd.Series(is_later, table.cells.index), name, "a position after the first target's")
    pairs = zip(*columns.values(), strict=True)
    return columns | {"second_decoy_position": [None if target else decoy for target, decoy in pairs]}


def _durations(table: Table) -> dict[str, list[Any]]:
    columns = {}
    for name, default in {"picture_ms": None, "blank_ms": 0.0}.items():
        if name in table:
            values = table.numbers(name)
            is_unset = values.isna() | (values == default)
            expected = "milliseconds from {} to {:,}, or an empty cell".format(*DURATION_RANGE_MS)
            table.require(is_unset | values.between(*DURATION_RANGE_MS), name, expected)
            columns[name] = [default if pd.isna(value) else value for value in values.tolist()]
    return columns


def _categories(table: Table) -> dict[str, list[Any]]:
    """Read the targets' categories. A cell counts only in a row that has that target."""
    columns = {}
    for target in ("target", "second_target"):
        if f"{target}_category" in table and f"{target}_position" in table:
            names = one_spelling(_text_or(table, f"{target}_category", ""), [])
            names = names.where(table.numbers(f"{target}_position").notna(), "")
            columns[f"{target}_category"] = [name or None for name in names]
    return columns


def default_picture_ms(sets: Sequence[RsvpSet]) -> float:
    """Return how long a picture lasts if its sequence does not say: as in the study at hand, or else the paper."""
    from ..study.folder import nearest_study, open_study  # slow to load, and most commands need no study

    root = nearest_study(set_files(sets))
    return pictures_ms(open_study(root).settings.rsvp.rate_hz) if root else PAPER_PICTURE_MS


def timed_sequences(sets: Sequence[RsvpSet]) -> list[RsvpSequence]:
    """Return the sets' sequences, with the `default_picture_ms` in any that has no duration."""
    picture_ms = default_picture_ms(sets)
    return [sequence.timed(picture_ms) for one in sets for sequence in one]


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
    shortest, longest = LENGTH_RANGE
    length = max([*columns, shortest])
    if length > longest:
        raise InputError(f"{table.path}: sequences may hold at most {longest} pictures, not {length}.")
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
