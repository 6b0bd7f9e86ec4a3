"""Telling a gaze file's format from its content, and reading it."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import InputError
from ...core.files import PathLike, existing_file
from ...core.table_headers import Header, find_header
from ...core.tables import LIMIT_MB
from . import gazepoint, plain, pupil_labs, tobii
from .bids import is_bids_physio, read_bids
from .columns import column_like, letters
from .converted import with_record
from .coordinates import GazeOptions, to_screen_px
from .eyelink_edf import read_edf
from .ilab import read_ilab
from .order import in_time_order
from .plausibility import check_plausible
from .reading import Reading
from .recording import Recording, Size
from .tobii_logs import read_tobii_log

_HEAD_BYTES = 4096
_ASC_OPENING = re.compile(rb"\*\* (CONVERTED|DATE)|(MSG|START)\s+\d")
_TELLING_COLUMN = re.compile("|".join(export.SIGNATURE for export in (tobii, gazepoint, pupil_labs, plain)))


def read_gaze(
    path: PathLike,
    screen_px: Size | None = None,
    *,
    origin: str | None = None,
    units: str | None = None,
    px_per_deg: float | None = None,
    allow_only_fixations: bool = True,
) -> Recording:
    """Read an eye tracker's file into milliseconds and screen pixels, counted from the top left.

    Parameters
    ----------
    path
        EyeLink ASC (also gzipped) or EDF; a Tobii Pro Lab, Tobii Studio, Gazepoint or Pupil Labs export; a
        PyGaze log; a PsychoPy ioHub or Builder table; a BIDS `_physio.tsv.gz`; an iLab `.e-ceyeS`; or a table
        of `time_ms`, `x_px` and `y_px`.
    screen_px
        The screen's width and height, if the file does not tell them.
    origin
        Where the file's (0, 0) is: `top-left`, `bottom-left`, `centre` (y points up) or `centre-down`.
    units
        What the file's positions are in: PsychoPy's `pix`, `height`, `norm` or `deg`, or `fraction` (0 to 1).
    px_per_deg
        Screen pixels in a degree, in place of what the file says. Positions in degrees need it.
    allow_only_fixations
        If false, a file with neither samples nor saccades is refused.

    Raises
    ------
    InputError
        If the file cannot be read, holds no gaze, or holds gaze that no eye tracker could have recorded.
    """
    path = existing_file(path, limit_mb=LIMIT_MB)
    options = GazeOptions(screen_px, origin, units, px_per_deg)
    reading = _read_by_format(path)
    recording = reading.recording
    if recording.samples.empty and recording.events.empty:
        raise InputError(f"{path}: holds no gaze samples or events. Check the path, or export it again.")
    if (
        recording.samples.empty
        and not allow_only_fixations
        and "saccade" not in set(recording.events["kind"])
    ):
        raise InputError(
            f"{path}: holds only fixations, with no samples in which to find saccades. Give the file of samples, "
            "such as Gazepoint's all_gaze export, or get the fixations with `gaze convert`."
        )
    recording = replace(
        recording,
        samples=in_time_order(path, recording.samples),
        screen_px=recording.screen_px or screen_px,
    )
    if px_per_deg is not None:
        recording = replace(recording, px_per_deg=(px_per_deg, px_per_deg), observers_px_per_deg={})
    reading = to_screen_px(path, replace(reading, recording=recording), options)
    return check_plausible(path, reading, options)


def _read_by_format(path: Path) -> Reading:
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
        return read_bids(path)
    if name.endswith("eyes") or re.search(rb"(?m)^period\s*=", head):
        return read_ilab(path)
    return _read_table(_gaze_header(path))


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


def _read_table(header: Header) -> Reading:
    """Each maker's table is known by its own names for gaze. Names such as `timestamp` belong to nobody."""
    if not column_like(header, "xpx"):
        if pupil_labs.is_export(header):
            return pupil_labs.read_pupil_labs(header)
        if gazepoint.is_export(header):
            return gazepoint.read_gazepoint(header)
        if tobii.is_export(header):
            return tobii.read_tobii(header)
        if tobii.has_gaze_points(header):
            return read_tobii_log(header)
    return with_record(header.path, plain.read_plain(header))


def _gaze_header(path: Path) -> Header:
    def is_header(keys: Sequence[str]) -> bool:
        return sum(bool(_TELLING_COLUMN.fullmatch(letters(key))) for key in keys) >= 2

    try:
        return find_header(path, (), is_header, LIMIT_MB)
    except InputError as error:
        expected = f"the columns {', '.join(plain.SAMPLE_COLUMNS)}, or those of a tracker that we know"
        raise InputError(str(error).replace("the expected columns", expected)) from error
