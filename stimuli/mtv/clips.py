"""The folder that `mtv make` writes: its clips, and the table that says where each frame came from."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import InputError
from ...core.files import PathLike, checksum
from ...core.notebook import Brief, counted
from ...core.results import read_record, sidecar

if TYPE_CHECKING:
    import pandas as pd

KIND = "MTV clips"
TABLE_NAME = "frames.csv"
CONDITIONS = ("mtv", "continuous")

_COUNTS = ("frame", "clippet", "source_frame")
_TIMES = ("time_ms", "source_time_ms", "time_since_cut_ms")


@dataclass(frozen=True, eq=False, repr=False)
class Clip(Brief):
    """One video of an `mtv make` folder. `frames` holds its rows of the table, one for each frame."""

    path: Path
    condition: str
    size_px: tuple[int, int]
    rate_hz: float
    sha256: str
    frames: "pd.DataFrame"

    @property
    def name(self) -> str:
        """The file's name, which tables of trials and saccades give as `stimulus`."""
        return self.path.name

    @property
    def duration_ms(self) -> float:
        """The time from the first frame's onset to the last frame's end."""
        return 1000 * len(self.frames) / self.rate_hz

    @property
    def cuts_ms(self) -> np.ndarray:
        """The times of the jump cuts. The clip's onset is not one."""
        return self.frames["time_ms"].to_numpy()[1:][np.diff(self.frames["clippet"]) != 0]

    def _summary(self) -> str:
        return f"{self.name}, {self.condition}, {self.duration_ms / 1000:g} s, {counted(len(self.cuts_ms), 'cut')}"

    def _main_table(self) -> "pd.DataFrame":
        return self.frames

    def verify(self) -> None:
        """Refuse a video that is not the one that the table describes."""
        if not self.path.is_file() or checksum(self.path) != self.sha256:
            raise InputError(
                f"{self.path}: missing, or changed since `mtv make` wrote it, so {TABLE_NAME} does not "
                "describe it. Restore it, or make the clips again."
            )


def is_clip_folder(folder: PathLike) -> bool:
    """Tell whether `mtv make` wrote this folder."""
    return sidecar(Path(folder) / TABLE_NAME).is_file()


def read_clips(folder: PathLike) -> dict[str, Clip]:
    """Read the clips that `mtv make` wrote, with the table that says where each of their frames came from.

    Parameters
    ----------
    folder
        Their folder.

    Returns
    -------
    dict of Clip
        By file name, the MTV-style ones first.

    Examples
    --------
    >>> from surpriselab import stimuli
    >>> stimuli.read_clips("clips")["continuous_01.mp4"]
    <Clip: continuous_01.mp4, continuous, 5 s, 0 cuts>
    """
    table_path = Path(folder) / TABLE_NAME
    if not (is_clip_folder(folder) and table_path.is_file()):
        raise InputError(
            f"{folder}: no {TABLE_NAME} with its {sidecar(TABLE_NAME)}. Give a folder that `mtv make` wrote."
        )
    return dict(_read_clips(table_path.absolute(), checksum(table_path), checksum(sidecar(table_path))))


def clip_of(video_path: PathLike) -> Clip | None:
    """Return a video's verified clip if `mtv make` wrote it and its table lies beside it, else None."""
    path = Path(video_path)
    clip = read_clips(path.parent).get(path.name) if is_clip_folder(path.parent) else None
    if clip is not None:
        clip.verify()
    return clip


@lru_cache(maxsize=2)  # an analysis asks once for each clip; the checksums keep the answer current
def _read_clips(table_path: Path, *_checksums: str) -> dict[str, Clip]:
    record = read_record(sidecar(table_path), KIND)
    rows = dict(iter(_read_frames(table_path).groupby("stimulus")))
    clips = {}
    try:
        width_px, height_px = record["settings"]["size_px"]
        for entry in record["clips"]:
            name = Path(entry["stimulus"]).name
            if name not in rows or rows[name]["frame"].tolist() != list(range(entry["n_frames"])):
                raise InputError(f"{table_path}: rows of {name} are missing or doubled. Restore the table.")
            clips[name] = Clip(
                table_path.with_name(name),
                entry["condition"],
                (int(width_px), int(height_px)),
                float(record["settings"]["rate_hz"]),
                entry["sha256"],
                rows[name].reset_index(drop=True),
            )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{sidecar(table_path)}: damaged ({error!r}). Restore it.") from error
    return clips


def _read_frames(path: Path) -> "pd.DataFrame":
    import pandas as pd  # slow to load, and most videos have no table

    from ...core.tables import read_table

    table = read_table(path, ("stimulus", "source", "repeat", *_COUNTS, *_TIMES))
    columns = {name: table.text(name, required=True) for name in ("stimulus", "source")}
    columns |= {name: table.numbers(name, required=True).astype(int) for name in _COUNTS}
    columns |= {name: table.numbers(name, required=True) for name in _TIMES}
    columns["repeat"] = table.booleans("repeat", required=True).astype(bool)
    return pd.DataFrame(columns).sort_values("frame", kind="stable")
