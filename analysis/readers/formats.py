"""The list of gaze files' formats. To add one, write its reader in this folder and name it here."""

import re
from pathlib import Path

from ...core.errors import InputError
from . import gazepoint, plain, pupil_labs, tobii
from .bids import is_bids_physio, read_bids
from .converted import with_record
from .eyelink_edf import read_edf
from .gaze_file import GazeFile, GazeFormat, table_format
from .ilab import read_ilab
from .reading import Reading
from .tobii_logs import read_tobii_log

_ASC_OPENING = re.compile(rb"\*\* (CONVERTED|DATE)|(MSG|START)\s+\d")


def _is_edf(file: GazeFile) -> bool:
    is_edf = file.head.startswith(b"SR_RESEARCH") and not file.gzipped
    if file.name.endswith(".edf") and not is_edf:
        raise InputError(
            f"{file.path}: not an EyeLink EDF file (it is packed, damaged, or EEG). Check the path."
        )
    return is_edf


def _is_asc(file: GazeFile) -> bool:
    return file.name.endswith(".asc") or bool(_ASC_OPENING.match(file.head))


def _read_asc(file: GazeFile) -> Reading:
    from .eyelink_asc import read_asc  # Numba takes a moment to load

    return read_asc(file.path, file.gzipped)


def _is_ilab(file: GazeFile) -> bool:
    return file.name.endswith("eyes") or bool(re.search(rb"(?m)^period\s*=", file.head))


# The first that matches is used. Tables come last, since testing for one refuses any file that is not a table.
FORMATS = [
    GazeFormat(_is_edf, lambda file: read_edf(file.path)),
    GazeFormat(_is_asc, _read_asc),
    GazeFormat(lambda file: is_bids_physio(file.path), lambda file: read_bids(file.path)),
    GazeFormat(_is_ilab, lambda file: read_ilab(file.path)),
    table_format(pupil_labs.SIGNATURE, pupil_labs.is_export, pupil_labs.read_pupil_labs),
    table_format(gazepoint.SIGNATURE, gazepoint.is_export, gazepoint.read_gazepoint),
    table_format(tobii.SIGNATURE, tobii.is_export, tobii.read_tobii),
    table_format(tobii.SIGNATURE, tobii.has_gaze_points, read_tobii_log),
]


def read_by_format(path: Path) -> Reading:
    """Tell a file's format from its content, and read it. A table in no tracker's format is read as a plain one."""
    file = GazeFile(path, [plain.SIGNATURE, *(each.columns for each in FORMATS if each.columns)])
    for each in FORMATS:
        if each.matches(file):
            return each.read(file)
    return with_record(path, plain.read_plain(file.header))
