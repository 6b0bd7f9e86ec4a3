"""EyeLink's binary EDF files."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError, import_extra
from ...core.files import decode_text, existing_file
from . import edf_worker
from .eyelink import eyelink_reading, refuse_sample_type
from .reading import Reading
from .recording import MOST_SAMPLES, event_table, eye_samples, too_many_samples

_LEFT, _RIGHT, _HREF, _GAZE, _HALF_MS_LATER = 0x8000, 0x4000, 0x0800, 0x0400, 0x0002
_LIMIT_MB = 300  # about four hours at 1,000 Hz
_SECONDS_PER_MB = 3  # twenty times what it takes: the library can loop for ever on a damaged file


def read_edf(path: Path) -> Reading:
    """Read every sample, message and finished event, on the tracker's own clock."""
    import_extra("eyelinkio", extra="eyelink", feature="Reading EDF files")
    raw, others, notes = _unpack(existing_file(path, limit_mb=_LIMIT_MB))
    if len(raw) and not (raw["flags"] & _GAZE).any():
        refuse_sample_type(path, "HREF" if (raw["flags"] & _HREF).any() else "PUPIL")
    texts = [bytes.fromhex(text).replace(b"\n", b" ").replace(b"\0", b"") for _, text in others["messages"]]
    lines = decode_text(b"\n".join([*texts, b"."]), path).split("\n")
    messages = [
        (time_ms, line.strip()) for (time_ms, _), line in zip(others["messages"], lines, strict=False)
    ]
    resolutions = raw["per_deg"][:: 1 + len(raw) // 10_000].astype(float)
    return eyelink_reading(
        "EyeLink EDF", _samples(path, raw), messages, event_table(others["events"]), resolutions, notes
    )


def _unpack(path: Path) -> tuple[np.ndarray, dict[str, list], list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(path, folder / "input.edf")  # the library cannot open every name that the system can
        try:
            printed = subprocess.run(
                [sys.executable, "-P", edf_worker.__file__],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=30 + _SECONDS_PER_MB * path.stat().st_size / 1e6,
                check=True,
            ).stdout
        except subprocess.SubprocessError as error:
            raise InputError(
                f"{path}: SR Research's library cannot read this EDF file; it is damaged or cut short. "
                "Fetch it from the tracker again, or recover it with edf2asc -failsafe."
            ) from error
        others = json.loads((folder / "others.json").read_bytes())
        return np.fromfile(folder / "samples.bin", edf_worker.SAMPLE_TYPE), others, _notes(printed, others)


def _notes(printed: bytes, others: dict[str, list]) -> list[str]:
    notes = []
    if b"CORRUPT" in printed:
        notes.append(
            "SR Research's library finds the file corrupted: some samples may be wrong. Fetch it again."
        )
    elif b"Missing" in printed:
        notes.append("Some samples are missing from the file, and are given as lost.")
    if others["recordings"][-1:] == [1]:
        notes.append("The last recording block has no end, as if cut short. Its samples were read.")
    return notes


def _samples(path: Path, raw: np.ndarray) -> pd.DataFrame:
    rows, eyes = np.nonzero(raw["flags"][:, None] & np.array([_LEFT, _RIGHT]))
    if len(rows) > MOST_SAMPLES:
        raise too_many_samples(path)
    time_ms = raw["time"] + 0.5 * (raw["flags"] & _HALF_MS_LATER > 0)
    x_px, y_px, pupil = (raw[name][rows, eyes].astype(float).round(3) for name in ("x", "y", "pupil"))
    return eye_samples(time_ms[rows], x_px, y_px, pupil, eyes)
