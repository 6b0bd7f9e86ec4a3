"""A recording as `gaze convert` writes it: a table of samples, with its messages and events beside it."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.files import PathLike, is_same_file
from ...core.notebook import Brief
from ...core.results import check_output, result_file
from ...core.tables import TableSource, guarded, plain, source_path, table_text
from ...study.gaze_traces import eye_traces, lost_share
from .converted import KIND, companion
from .recording import Recording

_DECIMALS = 4
_ROWS_AT_ONCE = 200_000
_NUMBERS = ("time_ms", "x_px", "y_px", "pupil")
_RECORDED = ("format", "screen_px", "px_per_deg", "observers_px_per_deg", "notes", "simulated")


@dataclass(frozen=True, repr=False)
class Conversion(Brief):
    """What `convert_gaze` returns. `extract_saccades` takes it in place of the file.

    Attributes
    ----------
    eyes
        A row for each `eye`, with its number of `samples`, its `rate_hz` and its `lost_share`.
    files
        What was written.
    """

    recording: Recording
    eyes: pd.DataFrame
    files: tuple[Path, ...]

    def _summary(self) -> str:
        return self.recording._summary().replace(".notes", ".recording.notes")

    def _main_table(self) -> pd.DataFrame:
        return self.eyes


def describe_eyes(recording: Recording) -> pd.DataFrame:
    """Return the `eyes` of a `Conversion`, over all of a recording's observers."""
    rows = [
        (trace.eye, len(trace.time_ms), 1000 / trace.period_ms, trace.valid.sum())
        for part in recording.by_observer().values()
        for trace in eye_traces(part.samples)
    ]
    eyes = pd.DataFrame(rows, columns=["eye", "samples", "rate_hz", "valid"]).groupby("eye", as_index=False)
    eyes = eyes.agg({"samples": "sum", "rate_hz": "median", "valid": "sum"})
    return eyes.assign(lost_share=list(map(lost_share, eyes.pop("valid"), eyes["samples"])))


def check_conversion_output(output: PathLike, source: TableSource) -> None:
    """Refuse an output that is no CSV file, holds something else, or is the file to convert."""
    output = check_output(output, KIND)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: tables are written as CSV. Give a name that ends in .csv.")
    if is_same_file(output, source_path(source)):
        raise InputError(f"{output}: this is the file to convert. Choose another name for the result.")


def write_recording(
    recording: Recording, eyes: pd.DataFrame, output: Path, settings: Mapping[str, Any]
) -> tuple[Path, ...]:
    """Write the samples, and any messages and events. All the files appear, or none. Return their paths."""
    marks = {"simulated": True} if recording.simulated else {}
    facts = {name: getattr(recording, name) for name in _RECORDED} | {"eyes": plain(eyes), "checked": True}
    files = [output]
    with ExitStack() as stack:
        _write_samples(
            recording.samples, marks, stack.enter_context(result_file(output, KIND, settings, **facts))
        )
        for name, table in {"messages": recording.messages, "events": recording.events}.items():
            beside = companion(output, name)
            if len(table) or beside.exists():  # one from an earlier run must not pass for this file's
                partial = stack.enter_context(result_file(beside, f"gaze {name}", settings))
                partial.write_bytes(table_text(table.round(_DECIMALS).assign(**marks)).encode())
                files.append(beside)
    return tuple(files)


def _write_samples(samples: pd.DataFrame, marks: Mapping[str, bool], path: Path) -> None:
    """Write the samples as CSV with Polars, which is some ten times as fast as pandas on millions of rows."""
    import polars as pl  # slow to load, and only this needs it

    def column(name: str, values: pd.Series) -> pl.Series:
        if name in _NUMBERS:
            numbers = pl.Series(name, values.to_numpy(), nan_to_null=True).round(
                _DECIMALS, "half_away_from_zero"
            )
            return numbers.replace(-0.0, 0.0)
        codes, labels = pd.factorize(values, use_na_sentinel=False)
        return pl.Series(name, [str(guarded(label)) for label in labels], pl.String).gather(codes)

    with path.open("wb") as file:
        for start in range(0, max(len(samples), 1), _ROWS_AT_ONCE):
            rows = samples.iloc[start : start + _ROWS_AT_ONCE].assign(**marks)
            table = pl.DataFrame([column(name, rows[name]) for name in rows.columns])
            table.write_csv(file, include_header=start == 0, float_scientific=False)
