"""A folder of response tables, in which the same trials may be saved more than once."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...core.errors import InputError
from ...core.files import checksum, is_litter, readable
from ...core.labels import label_key, listed, one_spelling
from ...core.tables import TableSource, source_folder
from ...study.inclusion import LeftOut
from .builder_data import is_by_product
from .responses import NoResponsesError, ResponseFormat, Responses, read_response_table

_PRACTICE_SEQUENCE = r".+_practice_[0-9]{4,}"  # as `rsvp make` names them
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm")  # of two copies, the earlier kind is read


def read_responses(source: TableSource, layout: ResponseFormat | None = None) -> Responses:
    """Read a table of responses, or every such table in a folder."""
    layout = layout or ResponseFormat()
    if folder := source_folder(source):
        responses = _read_folder(folder, layout)
    else:
        responses = read_response_table(source, layout, subject=None)
    subjects = one_spelling(responses.trials["subject"], responses.notes)
    trials = responses.trials.assign(subject=subjects)
    is_practice = trials["sequence"].str.fullmatch(_PRACTICE_SEQUENCE)
    if is_practice.any() and not is_practice.all():
        trials["practice"] = (
            trials.reindex(columns=["practice"])["practice"].astype("boolean").fillna(is_practice)
        )
    return replace(responses, trials=trials)


def _read_folder(folder: Path, layout: ResponseFormat) -> Responses:
    tables: dict[Path, Responses] = {}
    left_out, misfits, by_products = [], [], set()
    for file in sorted(file for file in folder.iterdir() if not is_litter(file.name)):
        name = readable(file.name)
        if file.is_dir() or file.suffix.lower() not in _TABLE_SUFFIXES:
            reason = (
                "a subfolder, which is not searched" if file.is_dir() else "not a CSV, TSV or .xlsx table"
            )
            left_out.append(LeftOut("", name, 0, reason))
            if is_by_product(file):
                by_products.add(name)
            continue
        try:
            tables[file] = read_response_table(file, layout, subject=readable(file.stem))
        except NoResponsesError as error:
            misfits.append(error)
            left_out.append(LeftOut("", name, 0, f"not read: {str(error).removeprefix(f'{file}: ')}"))
    if not tables:
        neither = InputError(f"{folder}: neither a study nor a folder of tables. Check the path.")
        raise misfits[0] if misfits else neither
    if from_export := all(each.from_export for each in tables.values()):
        left_out = [entry for entry in left_out if entry.what not in by_products]
    for file, subject, original in list(_copies(tables)):
        is_copy = tables[file].trials["subject"] == subject
        left_out.append(
            LeftOut(subject, readable(file.name), int(is_copy.sum()), f"a copy of {readable(original.name)}")
        )
        own = tables[file].own_columns
        tables[file] = replace(tables[file], trials=tables[file].trials[~is_copy], own_columns=own[~is_copy])
    return Responses(
        pd.concat([each.trials for each in tables.values()], ignore_index=True),
        pd.concat([each.own_columns for each in tables.values()], ignore_index=True),
        left_out + [entry for each in tables.values() for entry in each.left_out],
        [*dict.fromkeys(note for each in tables.values() for note in each.notes), *_repeat_notes(tables)],
        from_export,
    )


def _copies(tables: dict[Path, Responses]) -> Iterator[tuple[Path, str, Path]]:
    """Yield each file and observer whose trials are all in another file, with that file."""

    def preference(file: Path) -> tuple[int, int, int, int]:
        trials = tables[file].trials
        return (
            -len(trials),
            -int(_is_answered(trials).sum()),
            _TABLE_SUFFIXES.index(file.suffix.lower()),
            len(file.name),
        )

    originals: dict[str, Path] = {}
    kept: list[_Run] = []
    for file in sorted(tables, key=preference):
        original = originals.setdefault(checksum(file), file)
        namesake = originals.setdefault(label_key(file.name.removesuffix(".gz").rpartition(".")[0]), file)
        if original == file and namesake != file:
            _check_same_answers(file, namesake, tables)
            original = namesake
        for subject, rows in tables[file].trials.groupby("subject", sort=False):
            run = _Run.of(file, str(subject), rows)
            # A copy that was made during a trial lacks that trial's answer.
            is_cut = len(rows) > 1 and not _is_answered(rows).iloc[-1]
            part = _Run.of(file, str(subject), rows.iloc[:-1]) if is_cut else run
            holder = next((other.file for other in kept if part.is_part_of(other)), original)
            if holder == file:
                kept.append(run)
            else:
                yield file, str(subject), holder


def _is_answered(trials: pd.DataFrame) -> pd.Series:
    return trials.filter(["response", "correct"]).notna().any(axis=1)


class _Run(NamedTuple):
    """One observer's trials in one file, in a form that survives being saved by Excel or pandas."""

    file: Path
    subject: str
    trials: str
    may_be_renamed: bool  # the ID is only the file's name, but the response times can identify a copy

    @classmethod
    def of(cls, file: Path, subject: str, rows: pd.DataFrame) -> "_Run":
        columns = rows.filter(["session", "sequence", "response", "correct", "rt_ms"])
        text = columns.to_csv(index=False, header=False, float_format="%.1f", lineterminator="\n")
        has_times = "rt_ms" in rows and rows["rt_ms"].nunique() > 2
        may_be_renamed = has_times and subject == readable(file.stem)
        return cls(file, _without_zeros(label_key(subject)), _without_zeros(f"\n{text}"), may_be_renamed)

    def is_part_of(self, other: "_Run") -> bool:
        could_be_theirs = self.subject == other.subject or self.may_be_renamed or other.may_be_renamed
        return could_be_theirs and self.file != other.file and self.trials in other.trials


def _without_zeros(text: str) -> str:
    """Drop the leading zeros of each cell, as a spreadsheet does."""
    return re.sub(r"(?<![^,\n])0+(?=[0-9])", "", text)


def _repeat_notes(tables: dict[Path, Responses]) -> Iterator[str]:
    """Point out files in which one ID and session saw the same sequences: two people, or a restart."""
    trials = pd.concat([each.trials.assign(file=readable(file.name)) for file, each in tables.items()])
    if "pilot" in trials:  # trying an experiment out several times is usual
        trials = trials[~trials["pilot"].astype("boolean").fillna(False)]
    same = list(trials.filter(["subject", "session", "sequence"]))
    trials = trials[trials.groupby(same, dropna=False)["file"].transform("nunique") > 1]
    for subject, files in trials.groupby("subject")["file"]:
        yield (
            f"{listed(files)} all hold observer {subject}, with the same sequences. They are analysed as one "
            "person's repeated views. If they are different people, correct the ID in the files."
        )


def _check_same_answers(file: Path, namesake: Path, tables: dict[Path, Responses]) -> None:
    """Files that differ only in their suffix are copies, even where Excel has rewritten names and numbers."""
    ours, theirs = (tables[each].trials.filter(["response", "correct"]) for each in (file, namesake))
    if not ours.equals(theirs.head(len(ours))):
        raise InputError(
            f"{file}: has the name of {namesake.name}, but other answers. If one is an edited copy, move the "
            "other out of the folder. Otherwise rename one."
        )
