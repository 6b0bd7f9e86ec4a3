"""`gaze convert`: any tracker's file as the one samples table, with its messages and events beside it."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..analysis.readers.converted import KIND, companion
from ..analysis.readers.formats import read_gaze
from ..analysis.readers.recording import Recording, Size
from ..analysis.readers.sample_text import sample_text
from ..core.errors import InputError
from ..core.files import PathLike, checksum
from ..core.results import check_output, result_file
from ..core.tables import plain, table_text
from ..study.gaze_traces import eye_traces


@dataclass(frozen=True)
class Conversion:
    """What was read, and the files written. `eyes` has `eye`, `samples`, `rate_hz` and `lost_share`."""

    recording: Recording
    eyes: pd.DataFrame
    files: tuple[Path, ...]


def convert_gaze(
    path: PathLike,
    output: PathLike,
    *,
    screen_px: Size | None = None,
    origin: str | None = None,
    units: str | None = None,
    px_per_deg: float | None = None,
) -> Conversion:
    """Write a gaze file's samples to `output`, and any messages and events to `NAME_messages.csv` and so on.

    Parameters
    ----------
    screen_px, origin, units, px_per_deg
        What the file does not tell of its positions: see `read_gaze`.
    """
    path, output = Path(path), check_output(output, KIND)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: tables are written as CSV. Give a name that ends in .csv.")
    if output.resolve() == path.resolve():
        raise InputError(f"{output}: this is the file to convert. Choose another name for the result.")
    recording = read_gaze(path, screen_px, origin=origin, units=units, px_per_deg=px_per_deg)
    eyes = _describe_eyes(recording)
    settings = {"source": path.name, "sha256": checksum(path), "screen_px": screen_px}
    settings |= {"origin": origin, "units": units, "px_per_deg": px_per_deg}
    marks = {"simulated": True} if recording.simulated else {}
    names = ("format", "screen_px", "px_per_deg", "observers_px_per_deg", "notes", "simulated")
    facts = {name: getattr(recording, name) for name in names} | {"eyes": plain(eyes), "checked": True}
    files = [output]
    with ExitStack() as stack:  # all the files appear, or none
        with stack.enter_context(result_file(output, KIND, settings, **facts)).open("wb") as file:
            file.writelines(sample_text(recording.samples, simulated=recording.simulated))
        for name, table in {"messages": recording.messages, "events": recording.events}.items():
            beside = companion(output, name)
            if len(table) or beside.exists():  # one from an earlier run must not pass for this file's
                partial = stack.enter_context(result_file(beside, f"gaze {name}", settings))
                partial.write_bytes(table_text(table.round(4).assign(**marks)).encode())
                files.append(beside)
    return Conversion(recording, eyes, tuple(files))


def _describe_eyes(recording: Recording) -> pd.DataFrame:
    rows = [
        (trace.eye, len(trace.time_ms), 1000 / trace.period_ms, trace.valid.sum())
        for part in recording.by_observer().values()
        for trace in eye_traces(part.samples)
    ]
    eyes = pd.DataFrame(rows, columns=["eye", "samples", "rate_hz", "valid"]).groupby("eye", as_index=False)
    eyes = eyes.agg({"samples": "sum", "rate_hz": "median", "valid": "sum"})
    return eyes.assign(lost_share=1 - eyes.pop("valid") / eyes["samples"])
