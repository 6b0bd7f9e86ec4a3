"""Telling a gaze file's format from its content, and reading it."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...study.errors import InputError
from ...study.files import PathLike, existing_file
from ...study.tables import LIMIT_MB, Table, read_table
from . import gazepoint, plain, pupil_labs, tobii
from .bids import is_bids_physio, read_bids
from .columns import column_like, letters
from .cutoff import CUT_NOTE, cut_line
from .eyelink_edf import read_edf
from .ilab import read_ilab
from .order import in_time_order
from .recording import Recording, Size

_HEAD_BYTES = 4096
_ASC_OPENING = re.compile(rb"\*\* (CONVERTED|DATE)|(MSG|START)\s+\d")
_EXPORTS = (tobii, gazepoint, pupil_labs, plain)
_TELLING_COLUMN = re.compile("|".join(export.SIGNATURE for export in _EXPORTS))
_WANTED_COLUMN = re.compile("|".join(export.COLUMNS for export in _EXPORTS))


def read_gaze(path: PathLike, screen_px: Size | None = None) -> Recording:
    """Read an eye tracker's file into milliseconds and screen pixels, counted from the top left.

    Parameters
    ----------
    path
        EyeLink ASC (also gzipped) or EDF; a Tobii Pro Lab, Tobii Studio, Gazepoint or Pupil Labs export; a
        BIDS `_physio.tsv.gz`; an iLab `.e-ceyeS`; or a table of `time_ms`, `x_px` and `y_px`.
    screen_px
        The screen's width and height, for formats that give gaze as fractions of it.

    Raises
    ------
    InputError
        If the file cannot be read, holds no gaze, or holds gaze that is not on a screen.
    """
    path = existing_file(path, limit_mb=LIMIT_MB)
    if screen_px is not None and min(screen_px) <= 0:
        raise InputError(f"The screen's sides must be above 0 px, not {screen_px}.")
    recording = _read_by_format(path, screen_px)
    if recording.samples.empty and recording.events.empty:
        raise InputError(f"{path}: holds no gaze samples or events. Check the path, or export it again.")
    samples = in_time_order(path, recording.samples)
    return replace(recording, samples=samples, screen_px=recording.screen_px or screen_px)


def _read_by_format(path: Path, screen_px: Size | None) -> Recording:
    head, gzipped = _head(path)
    name = path.name.lower().removesuffix(".gz")
    if not head.strip() and not gzipped:
        raise InputError(f"{path}: the file is empty. Check the path.")
    if head.startswith(b"SR_RESEARCH") and not gzipped:
        return read_edf(path)
    if name.endswith(".edf"):
        raise InputError(f"{path}: not an EyeLink EDF file (it is packed, damaged, or EEG). Check the path.")
    if name.endswith(".asc") or _ASC_OPENING.match(head):
        from .eyelink_asc import read_asc  # Numba takes a moment to load

        return read_asc(path, gzipped)
    if is_bids_physio(path):
        return read_bids(path, screen_px)
    if name.endswith("eyes") or re.search(rb"(?m)^period\s*=", head):
        return read_ilab(path)
    return plain.read_clean_samples(path, head) or _read_export(path, screen_px)


def _head(path: Path) -> tuple[bytes, bool]:
    """Return the start of the file's content, and whether the file is gzipped."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head.startswith(b"\x1f\x8b"):
        return head, False
    try:
        return zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES), True
    except zlib.error as error:
        raise InputError(f"{path}: the gzip archive is damaged ({error}). Copy it again.") from error


def _read_export(path: Path, screen_px: Size | None) -> Recording:
    table = _gaze_table(path)
    cut = cut_line(path, table.separator)
    if cut:
        table = replace(table, cells=table.cells.iloc[:-1])
    if column_like(table, "xpx"):
        recording = plain.read_plain(table, screen_px)
    elif column_like(table, tobii.SIGNATURE):
        recording = tobii.read_tobii(table)
    elif column_like(table, gazepoint.SIGNATURE):
        recording = gazepoint.read_gazepoint(table, screen_px)
    elif column_like(table, pupil_labs.SIGNATURE):
        recording = pupil_labs.read_pupil_labs(table, screen_px)
    else:
        recording = plain.read_plain(table, screen_px)
    return replace(recording, notes=(CUT_NOTE, *recording.notes)) if cut else recording


def _gaze_table(path: Path) -> Table:
    def is_header(keys: Sequence[str]) -> bool:
        return sum(bool(_TELLING_COLUMN.fullmatch(letters(key))) for key in keys) >= 2

    try:
        return read_table(
            path, is_header=is_header, keep=lambda key: bool(_WANTED_COLUMN.fullmatch(letters(key)))
        )
    except InputError as error:
        expected = f"the columns {', '.join(plain.SAMPLE_COLUMNS)}, or those of a tracker that we know"
        raise InputError(str(error).replace("the expected columns", expected)) from error
