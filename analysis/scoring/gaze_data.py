"""Joining a table of gaze to the files of its stimuli."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ...core.errors import InputError
from ...core.files import PathLike, readable
from ...core.workers import parallel_map
from ...stimuli.file_names import file_finder
from ...stimuli.pictures.reading import PICTURE_SUFFIXES
from ...stimuli.stimulus import Stimulus, open_stimulus
from ...stimuli.video.reading import VIDEO_SUFFIXES
from .gaze_table import GazeTable
from .landings import REASONS, Extent, Landings, find_landings

_SAME_SCALE = 0.05


@dataclass(frozen=True)
class GazeData:
    """Landings, and the stimuli and extents under the names in their `stimulus` column."""

    source: Path
    landings: Landings
    stimuli: dict[str, Stimulus]
    extents: dict[str, Extent]
    simulated: bool
    own_columns: pd.DataFrame
    notes: tuple[str, ...] = ()


def load_landings(table: GazeTable, stimuli: PathLike, *, px_per_deg: float | None = None) -> GazeData:
    """Find the stimuli that a table names in a folder, and the saccades on them that can be scored."""
    simulated = table.events["simulated"]
    if simulated.any() and not simulated.all():
        raise InputError(
            f"{table.path}, row {simulated.idxmax()}: simulated gaze among people's. Keep them in two tables."
        )
    folder = Path(stimuli)
    find = file_finder(folder, PICTURE_SUFFIXES | VIDEO_SUFFIXES)
    paths = {}
    for row, name in table.events["stimulus"].drop_duplicates().items():
        paths[name] = find(name)
        if paths[name] is None:
            raise InputError(
                f"{table.path}, row {row}: no video or picture named {name[:100]!r} in {folder}. "
                "Give the folder that holds every stimulus."
            )
    names = {name: readable(path.relative_to(folder).as_posix()) for name, path in paths.items()}
    table = replace(table, events=table.events.assign(stimulus=table.events["stimulus"].map(names)))
    files = dict(sorted((names[name], path) for name, path in paths.items()))
    data = open_landings(table, files, px_per_deg=px_per_deg)
    notes = [note for stimulus in data.stimuli.values() for note in stimulus.notes_on_gaze()]
    return replace(data, notes=(*data.notes, *notes))


def open_landings(table: GazeTable, files: Mapping[str, Path], *, px_per_deg: float | None) -> GazeData:
    """Do what `load_landings` does, given the file of each stimulus."""
    opened = dict(zip(files, parallel_map(open_stimulus, files.values()), strict=True))
    extents = {name: Extent(one.size_px, one.model_size_px, one.duration_ms) for name, one in opened.items()}
    landings = find_landings(table, extents, px_per_deg)
    if landings.scored.empty:
        raise InputError(
            f"{table.path}: no saccade can be scored ({describe_left_out(landings.left_out)}). Check that "
            "positions are pixels of the stimulus files, and that times count from each video's start."
        )
    own, notes = table.events["px_per_deg"].median(), [*table.notes, *_unscored_notes(landings)]
    if px_per_deg is not None and abs(own / px_per_deg - 1) > _SAME_SCALE:
        notes.append(f"{px_per_deg:g} pixels a degree are used, but the table's own column says {own:.3g}.")
    simulated = bool(table.events["simulated"].any())
    return GazeData(table.path, landings, opened, extents, simulated, table.own_columns, tuple(notes))


def _unscored_notes(landings: Landings) -> Iterator[str]:
    """Name the observers and stimuli that would otherwise vanish from every result."""
    saccades = landings.saccades
    for column in ("observer", "stimulus"):
        unscored = saccades[~saccades[column].isin(landings.scored[column])]
        for name, reasons in unscored.groupby(column)["left_out"]:
            counts = {str(reason): count for reason, count in reasons.value_counts().items()}
            yield f"Nothing of {column} {name} is scored ({describe_left_out(counts)})."


def describe_left_out(counts: dict[str, int]) -> str:
    """Return counts of rows left out, in words."""
    return "; ".join(f"{REASONS[reason]}: {count:,}" for reason, count in counts.items() if count)
