"""A folder of response tables, in which the same trials may be saved more than once."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...study.errors import InputError
from ...study.files import PathLike, checksum, is_litter, readable
from ...study.inclusion import LeftOut
from ...study.labels import label_key, one_spelling
from .responses import NoResponsesError, ResponseFormat, Responses, read_response_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm")  # of two copies, the earlier kind is read


def read_responses(path: PathLike, layout: ResponseFormat | None = None) -> Responses:
    """Read a table of responses, or every such table in a folder."""
    path, layout = Path(path), layout or ResponseFormat()
    responses = (
        _read_folder(path, layout) if path.is_dir() else read_response_table(path, layout, subject=None)
    )
    subjects = one_spelling(responses.trials["subject"], responses.notes)
    return replace(responses, trials=responses.trials.assign(subject=subjects))


def _read_folder(folder: Path, layout: ResponseFormat) -> Responses:
    tables: dict[Path, Responses] = {}
    left_out, misfits = [], []
    for file in sorted(file for file in folder.iterdir() if not is_litter(file.name)):
        name = readable(file.name)
        if file.is_dir() or file.suffix.lower() not in _TABLE_SUFFIXES:
            reason = (
                "a subfolder, which is not searched" if file.is_dir() else "not a CSV, TSV or .xlsx table"
            )
            left_out.append(LeftOut("", name, 0, reason))
            continue
        try:
            tables[file] = read_response_table(file, layout, subject=readable(file.stem))
        except NoResponsesError as error:
            misfits.append(error)
            left_out.append(LeftOut("", name, 0, f"not read: {str(error).removeprefix(f'{file}: ')}"))
    if not tables:
        neither = InputError(f"{folder}: neither a study nor a folder of tables. Check the path.")
        raise misfits[0] if misfits else neither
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
        list(dict.fromkeys(note for each in tables.values() for note in each.notes)),
    )


def _copies(tables: dict[Path, Responses]) -> Iterator[tuple[Path, str, Path]]:
    """Yield each file and observer whose trials are all in another file, with that file."""

    def preference(file: Path) -> tuple[int, int, int]:
        return -len(tables[file].trials), _TABLE_SUFFIXES.index(file.suffix.lower()), len(file.name)

    originals: dict[str, Path] = {}
    kept: dict[str, list[tuple[Path, str]]] = {}
    for file in sorted(tables, key=preference):
        trials = tables[file].trials
        original = originals.setdefault(checksum(file), file)
        namesake = originals.setdefault(label_key(file.name.removesuffix(".gz").rpartition(".")[0]), file)
        if original == file and namesake != file:
            _check_same_answers(file, namesake, tables)
            original = namesake
        for subject, rows in trials.groupby("subject", sort=False):
            signature, earlier = _signature(rows), kept.setdefault(_whose(str(subject), rows, file), [])
            holder = next((other for other, whole in earlier if signature in whole), original)
            if holder == file:
                earlier.append((file, signature))
            else:
                yield file, str(subject), holder


def _check_same_answers(file: Path, namesake: Path, tables: dict[Path, Responses]) -> None:
    """Files that differ only in their suffix are copies, even where Excel has rewritten names and numbers."""
    ours, theirs = (tables[each].trials.filter(["response", "correct"]) for each in (file, namesake))
    if not ours.equals(theirs.head(len(ours))):
        raise InputError(
            f"{file}: has the name of {namesake.name}, but other answers. If one is an edited copy, move the "
            "other out of the folder. Otherwise rename one."
        )


def _whose(subject: str, rows: pd.DataFrame, file: Path) -> str:
    """Return what copies must share. A copy's file has another name, so response times tell instead, if they can."""
    has_times = "rt_ms" in rows and rows["rt_ms"].nunique() > 2
    return "" if subject == readable(file.stem) and has_times else label_key(subject).lstrip("0")


def _signature(rows: pd.DataFrame) -> str:
    columns = rows.filter(["session", "sequence", "response", "correct", "rt_ms"])
    return "\n" + columns.to_csv(index=False, header=False, float_format="%.1f", lineterminator="\n")
