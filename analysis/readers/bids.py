"""BIDS eye tracking: `_physio.tsv.gz` files without a header, described by inherited JSON sidecars."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...study.errors import InputError
from ...study.files import read_json
from .recording import (
    EYES,
    Recording,
    Size,
    event_table,
    message_table,
    need_screen,
    px_per_deg_at,
    refuse_coordinates,
    sample_table,
)

_NAME = re.compile(r"(.+)_physio\.tsv(\.gz)?")
_MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "\u00b5s": 1e-3, "ns": 1e-6}
_METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_NUMBERS = ("timestamp", "x_coordinate", "y_coordinate", "pupil_size", "onset", "duration")
_FOLDERS_TO_ROOT = 4  # the data type, session, subject and data set


def is_bids_physio(path: Path) -> bool:
    """Tell whether the file is named as BIDS names a continuous recording."""
    return bool(_NAME.fullmatch(path.name))


def read_bids(path: Path, screen_px: Size | None) -> Recording:
    """Read one eye's file, with its `_physioevents` file if there is one."""
    try:
        return _read(path, screen_px)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise InputError(
            f"{path}: its JSON sidecars lack a field, or hold a wrong one ({error}). Run the BIDS validator."
        ) from error


def _read(path: Path, screen_px: Size | None) -> Recording:
    facts = _inherited(path, "physio")
    if "x_coordinate" not in facts.get("Columns", ()):
        raise InputError(
            f"{path}: no _physio.json beside or above it names the columns x_coordinate and y_coordinate. "
            "Keep the file in its data set."
        )
    system = facts.get("SampleCoordinateSystem", "gaze-on-screen")
    if system != "gaze-on-screen":
        refuse_coordinates(path, repr(system), "Only gaze-on-screen can be read.")
    rows = _rows(path, facts["Columns"])
    display = _inherited(path, "events").get("StimulusPresentation", {})
    if isinstance(resolution := display.get("ScreenResolution"), list):
        screen_px = int(resolution[0]), int(resolution[1])
    time_ms = _time_ms(path, rows, facts)
    eye = facts["RecordedEye"] if facts.get("RecordedEye") in EYES else "unknown"
    x_px, y_px = (_pixels(path, rows, axis, facts, display, screen_px) for axis in (0, 1))
    pupil = rows.get("pupil_size", np.nan)
    messages, events = _marks(path, facts, rows, time_ms, eye)
    return Recording(
        "BIDS",
        sample_table([(time_ms, {eye: (x_px, y_px, pupil)})]),
        messages,
        events,
        screen_px,
        _px_per_deg(display, screen_px),
        simulated=facts.get("Simulated") is True,
    )


def _inherited(path: Path, suffix: str) -> dict[str, Any]:
    """Merge the sidecars that apply to a file; the nearer and more particular ones win."""
    entities = set(path.name.split("_")[:-1])
    facts: dict[str, Any] = {}
    for folder in path.absolute().parents[:_FOLDERS_TO_ROOT]:
        for sidecar in sorted(folder.glob(f"*{suffix}.json"), key=lambda found: -len(found.name)):
            *own, ending = sidecar.stem.split("_")
            if ending == suffix and set(own) <= entities:
                facts = read_json(sidecar) | facts
        if (folder / "dataset_description.json").exists():
            break
    return facts


def _rows(path: Path, columns: list[str]) -> pd.DataFrame:
    types = {index: float if name in _NUMBERS else str for index, name in enumerate(columns)}
    try:
        rows = pd.read_csv(
            path, sep="\t", header=None, na_values="n/a", encoding="utf-8-sig", quoting=3, dtype=types
        )
    except pd.errors.EmptyDataError:
        return pd.DataFrame(columns=columns, dtype=float)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged, or not rows without a header ({error}). Restore it.") from error
    if rows.shape[1] != len(columns):
        raise InputError(
            f"{path}: has {rows.shape[1]} columns, but its sidecar names {len(columns)}. Correct that."
        )
    return rows.set_axis(columns, axis=1)


def _ms_per_unit(facts: dict[str, Any], stamps: np.ndarray) -> float:
    """Return the stamps' unit: as stated, or else the one that agrees with the stated rate."""
    if stated := _MS_PER_UNIT.get(facts.get("timestamp", {}).get("Units")):
        return stated
    ratio = 1000 / facts["SamplingFrequency"] * (len(stamps) - 1) / float(np.ptp(stamps))
    return 1000.0 ** round(np.log10(ratio) / 3)


def _time_ms(path: Path, rows: pd.DataFrame, facts: dict[str, Any]) -> np.ndarray:
    if "timestamp" not in rows or rows.empty:
        return 1000 * (facts.get("StartTime", 0) + np.arange(len(rows)) / facts["SamplingFrequency"])
    stamps = rows["timestamp"].to_numpy()
    if not np.isfinite(stamps).all():
        raise InputError(f"{path}, row {np.isfinite(stamps).argmin() + 1}: no timestamp. Remove the row.")
    return (stamps * _ms_per_unit(facts, stamps)).round(6)


def _pixels(
    path: Path,
    rows: pd.DataFrame,
    axis: int,
    facts: dict[str, Any],
    display: dict[str, Any],
    screen_px: Size | None,
) -> np.ndarray:
    """Convert x (axis 0) or y to pixels from the top left."""
    name = f"{'xy'[axis]}_coordinate"
    values, unit = rows[name].to_numpy(), facts.get(name, {}).get("Units", "pixel").lower()
    origin = display.get("ScreenOrigin", ["top", "left"])[1 - axis]
    if unit in _METRES_PER_UNIT:
        metres = values * _METRES_PER_UNIT[unit]
        values = metres / display["ScreenSize"][axis] * need_screen(path, screen_px, name)[axis]
    elif not unit.startswith(("pix", "px")):
        refuse_coordinates(path, repr(unit), "Convert them to pixels.")
    if origin in ("top", "left"):
        return values
    side = need_screen(path, screen_px, f"ScreenOrigin {origin!r}")[axis]
    if origin == "center":
        return side / 2 - values if axis else side / 2 + values  # y points up, as in PsychoPy
    return {"bottom": side, "right": side}[origin] - values


def _px_per_deg(display: dict[str, Any], screen_px: Size | None) -> tuple[float, float] | None:
    size_m, distance_m = display.get("ScreenSize"), display.get("ScreenDistance")
    if screen_px is None or not isinstance(size_m, list) or not isinstance(distance_m, int | float):
        return None
    across, down = (round(px_per_deg_at(screen_px[axis] / size_m[axis], distance_m), 2) for axis in (0, 1))
    return across, down


def _marks(
    path: Path, facts: dict[str, Any], samples: pd.DataFrame, time_ms: np.ndarray, eye: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the messages and the events of the `_physioevents` file."""
    events_path = path.with_name(path.name.replace("_physio.", "_physioevents."))
    described = _inherited(path, "physioevents")
    if not events_path.exists() or "Columns" not in described or len(time_ms) < 2:
        return message_table(), event_table()
    rows = _rows(events_path, described["Columns"])
    rows = rows.reindex(columns=["onset", "duration", "trial_type", "message"])
    if described.get("OnsetSource", "n/a") == "n/a":  # onsets are then row numbers
        onset_ms = time_ms[0] + rows["onset"] * 1000 / facts["SamplingFrequency"]
    else:
        onset_ms = rows["onset"] * _ms_per_unit(facts, samples["timestamp"].to_numpy())
    events = pd.DataFrame(
        {
            "kind": rows["trial_type"],
            "eye": eye,
            "onset_ms": onset_ms,
            "offset_ms": onset_ms + 1000 * rows["duration"],
        }
    )
    return message_table(onset_ms, rows["message"]), event_table(events.dropna(subset="kind"))
