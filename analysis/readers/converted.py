"""Reading back what `gaze convert` wrote beside a table of samples."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.files import existing_file, read_json
from ...core.results import read_record, sidecar
from ...core.table_headers import find_header
from ...core.tables import LIMIT_MB
from .reading import Reading
from .recording import EVENT_COLUMNS, event_table, message_table
from .rows import read_rows

KIND = "gaze samples"


def companion(path: Path, name: str) -> Path:
    """Return where a converted table's `messages` or `events` lie."""
    return path.with_name(f"{path.stem}_{name}.csv")


def with_record(path: Path, reading: Reading) -> Reading:
    """Restore what `gaze convert` knew of the original file. Any other table is returned as it is."""
    try:
        record = read_record(sidecar(path), KIND)
        facts = {name: record[name] and tuple(record[name]) for name in ("screen_px", "px_per_deg")}
        facts["simulated"] = record["simulated"]
        scales = record.get("observers_px_per_deg", {})
        facts["observers_px_per_deg"] = {name: tuple(scale) for name, scale in scales.items()}
        settings = record["settings"]
    except (InputError, KeyError, TypeError, AttributeError):
        return reading
    if messages := _companion_columns(path, "messages", ("time_ms", "text"), settings):
        facts["messages"] = message_table(messages["time_ms"], messages["text"], messages.get("observer"))
    if events := _companion_columns(path, "events", EVENT_COLUMNS, settings):
        facts["events"] = event_table(pd.DataFrame(events), events.get("observer"))
    recording = replace(reading.recording, **facts)
    return replace(reading, recording=recording, converted=record.get("checked") is True)


def _companion_columns(path: Path, name: str, columns: tuple[str, ...], settings: Any) -> dict[str, Any]:
    """Return the columns of the messages or events, if they came from the same conversion as the samples."""
    path = companion(path, name)
    if not (
        path.is_file() and sidecar(path).is_file() and read_json(sidecar(path)).get("settings") == settings
    ):
        return {}
    header = find_header(existing_file(path, limit_mb=LIMIT_MB), columns, None, LIMIT_MB)
    text = [key for key in ("text", "kind", "eye", "observer") if key in header.headings]
    rows = read_rows(header, [key for key in columns if key not in text], text)
    return rows.numbers | {key: column.astype(object) for key, column in rows.text.items()}
