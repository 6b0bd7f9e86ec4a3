"""An RSVP set: sequences, with any further columns that describe them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.files import PathLike, checksum, name_of
from ...core.labels import listed
from ...core.notebook import Brief, counted
from ...core.tables import Table, read_table, write_table
from .sequences import RsvpSequence
from .set_files import DESIGN_COLUMNS, SET_KIND, check_set_output, sequence_table, set_table
from .set_pictures import copy_pictures, is_in_cache, picture_folder_of, planned_copies, with_copies

PICTURE_COLUMN = re.compile(r"image_?([0-9]{1,9})")
MASKING_COLUMNS = ("masking", "forward_masking", "backward_masking")
SECOND_MASKING_COLUMNS = tuple(f"second_{name}" for name in MASKING_COLUMNS)
PROMISED_TIMING = "hit_rate_picture_ms"  # the duration of a picture for which the hit rate was promised
HIT_RATE_COLUMNS = (
    "hit_rate",
    "hit_rate_low",
    "hit_rate_high",
    "hit_rate_before",
    PROMISED_TIMING,
    "predictor_simulated",
)

_SEQUENCE_COLUMNS = (
    "sequence",
    "target_position",
    "decoy_position",
    "source_sequence",
    "condition",
    *DESIGN_COLUMNS,
)
# What a reordering adds to a set.
_FLAG_COLUMNS = ("out_of_reach", "predictor_simulated")
_NUMBER_COLUMNS = (
    *(
        f"{name}_{when}"
        for name in (*MASKING_COLUMNS, *SECOND_MASKING_COLUMNS)
        for when in ("before", "after")
    ),
    *HIT_RATE_COLUMNS,
)
REORDERING_COLUMNS = (*_FLAG_COLUMNS, *_NUMBER_COLUMNS)
_UNWRITTEN = Path("a set in memory")  # what messages and records call a set that has no file


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RsvpSet(Brief):
    """Sequences for an RSVP session. Get one from `read_set`, `make_rsvp_set` or `reorder_rsvp_set`.

    A set has a length, and iterating over it gives its sequences. An index (from 0) or a name gives one
    sequence. A slice, a list of indices or names, or a mask gives a smaller set.

    Attributes
    ----------
    path, sha256
        The set's file and that file's checksum, or None until it is written.
    table
        Its columns, as text.
    settings, facts
        How it was made. `write` stores these beside the file.
    """

    sequences: tuple[RsvpSequence, ...]
    table: Table
    path: Path | None = None
    sha256: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sequences)

    def __iter__(self) -> Iterator[RsvpSequence]:
        return iter(self.sequences)

    @overload
    def __getitem__(self, which: int | str) -> RsvpSequence: ...
    @overload
    def __getitem__(self, which: slice | list[Any] | np.ndarray | pd.Series) -> "RsvpSet": ...
    def __getitem__(self, which: Any) -> "RsvpSequence | RsvpSet":
        if isinstance(which, int | np.integer):
            if not -len(self) <= which < len(self):
                raise IndexError(f"This set's indices run from 0 to {len(self) - 1}, so there is no {which}.")
            return self.sequences[which]
        if isinstance(which, str):
            return self[[which]][0]
        rows = np.arange(len(self))[which if isinstance(which, slice) else self._rows(which)]
        if len(set(rows)) < len(rows):
            raise InputError(f"{self.label}: this picks a sequence twice. A mask must hold True and False.")
        table = replace(self.table, path=_UNWRITTEN, cells=self.table.cells.iloc[rows].reset_index(drop=True))
        return RsvpSet(
            sequences=tuple(self.sequences[row] for row in rows), table=table, settings=self.origin
        )

    def __contains__(self, sequence: object) -> bool:
        return any(sequence in (one, one.name) for one in self)

    def _rows(self, which: Iterable[Any]) -> list[Any]:
        """Turn names into indices. A mask from a data frame is matched by its index, as pandas would match it."""
        row_of = {sequence.name: row for row, sequence in enumerate(self)}
        if isinstance(which, pd.Series) and which.dtype.kind == "b":
            labels = list(row_of) if set(which.index) == set(row_of) else range(len(self))
            if len(which) != len(self) or set(which.index) != set(labels):
                raise InputError(
                    f"{self.label}: this mask is not from a table of this set's sequences. Pick them by name, "
                    'as in a_set[table["sequence"]].'
                )
            return which.reindex(labels).fillna(False).tolist()
        which = list(which)
        if unknown := [name for name in which if isinstance(name, str) and name not in row_of]:
            raise InputError(f"{self.label}: has no sequence {unknown[0]!r}. Check the name.")
        return [row_of[each] if isinstance(each, str) else each for each in which]

    @property
    def label(self) -> str:
        """What a message calls this set: its path, if it has one."""
        return str(self.table.path)

    @property
    def origin(self) -> dict[str, Any]:
        """What a result records of the set that it was made from."""
        return {"set": name_of(self.label), "set_sha256": self.sha256}

    @property
    def extra_columns(self) -> pd.DataFrame:
        """The columns that do not describe the sequences themselves, as text, under their own headings."""
        keys = [
            key
            for key in self.table.cells
            if key not in _SEQUENCE_COLUMNS and not PICTURE_COLUMN.fullmatch(str(key))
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

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each sequence. Whatever takes a set takes this data frame too.

        It has the columns of the set's file, with the pictures' whole paths. The columns that a reordering
        added hold numbers, and your own hold text, as it was typed.
        """
        return self._without_unnamed_conditions(
            sequence_table(self.sequences, self.typed_columns(), Path.as_posix)
        )

    def typed_columns(self) -> pd.DataFrame:
        """Return `extra_columns`, with numbers and booleans in those that a reordering added."""
        extra = self.extra_columns
        for name in extra.columns.intersection(list(REORDERING_COLUMNS)):
            with suppress(InputError):  # a lab's own column of that name may hold something else
                read = self.table.booleans if name in _FLAG_COLUMNS else self.table.numbers
                extra[name] = read(name).array
        return extra

    def write(self, path: PathLike, *, overwrite: bool = False) -> Self:
        """Write the set as CSV, with its record beside it, and return it with its new `path`.

        A different set of that name is replaced only with `overwrite`, since responses mean nothing without
        their set. Pictures that so far lie only in the cache are copied into a folder beside the file.
        """
        table = self.file_table(path, overwrite=overwrite)
        copies = self._copies_from_cache(path)
        copy_pictures(copies)
        write_table(table, path, SET_KIND, self.settings, **self.facts)
        return replace(
            self,
            sequences=with_copies(self.sequences, copies),
            table=replace(self.table, path=Path(path)),
            path=Path(path),
            sha256=checksum(path),
        )

    def file_table(self, path: PathLike, *, overwrite: bool) -> pd.DataFrame:
        """Return the table that `write` would put at `path`, or raise the error that it would."""
        if not self.sequences:
            raise InputError(f"{path}: the set has no sequences to write. Check how it was filtered.")
        sequences = with_copies(self.sequences, self._copies_from_cache(path))
        table = self._without_unnamed_conditions(set_table(sequences, path, self.extra_columns))
        check_set_output(path, table, overwrite=overwrite)
        return table

    def _copies_from_cache(self, path: PathLike) -> dict[Path, Path]:
        return planned_copies(self.sequences, is_in_cache, picture_folder_of(path))

    def _without_unnamed_conditions(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drop the `condition` column if the set had none. Such a set takes its conditions from the responses."""
        return table if "condition" in self.table else table.drop(columns="condition")

    def _summary(self) -> str:
        n_targets = sum(sequence.target_position is not None for sequence in self)
        conditions = listed(sequence.condition for sequence in self)
        place = f"in {self.path}" if self.path else "not written"
        return f"{counted(len(self), 'sequence')}, {n_targets:,} with a target; {conditions}; {place}"

    def _main_table(self) -> pd.DataFrame:
        table = self.to_frame()
        return table.drop(columns=list(filter(PICTURE_COLUMN.fullmatch, table.columns)))


def table_of(sequences: Sequence[RsvpSequence], extra: pd.DataFrame | None = None) -> Table:
    """Return the `table` of a set that is made in memory."""
    return replace(read_table(sequence_table(sequences, extra, None)), path=_UNWRITTEN)
