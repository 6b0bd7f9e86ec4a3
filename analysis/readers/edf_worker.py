"""Run as a program: unpack `input.edf` in the current folder into `samples.bin` and `others.json`.

SR Research's library prints to the terminal and can crash on a damaged file, so it gets a process of its
own. We call it through eyelinkio's bindings, because eyelinkio's reader renumbers time and loses pauses.
"""

import ctypes
import importlib
import json
import struct
import sys
from pathlib import Path
from typing import Any

SAMPLE_TYPE = [
    ("time", "=u4"),
    ("pupil", "=f4", 2),
    ("x", "=f4", 2),
    ("y", "=f4", 2),
    ("per_deg", "=f4", 2),
    ("flags", "=u2"),
]

_SAMPLE, _MESSAGE, _RECORDING = 200, 24, 30
_KINDS = {4: "blink", 6: "saccade", 8: "fixation"}
_CHECK_AND_REPAIR = 2


def main() -> None:
    """Write the samples as `SAMPLE_TYPE` records, and the rest as JSON."""
    api = importlib.import_module("eyelinkio.edf._edf2py")
    status = ctypes.c_int()
    edf = api.edf_open_file(b"input.edf", _CHECK_AND_REPAIR, True, True, ctypes.byref(status))
    if not edf or status.value:
        sys.exit(1)
    gaze, flags = slice(api.FSAMPLE.pa.offset, api.FSAMPLE.gxvel.offset), api.FSAMPLE.flags.offset
    others: dict[str, list] = {"messages": [], "events": [], "recordings": []}
    with Path("samples.bin").open("wb") as samples:
        while kind := api.edf_get_next_data(edf):
            item = api.edf_get_float_data(edf)
            if kind == _SAMPLE:
                raw = bytes(item[0])
                samples.write(raw[:4] + raw[gaze] + raw[flags : flags + 2])
            elif kind == _MESSAGE:
                others["messages"].append(_message(item[0].fe))
            elif kind in _KINDS:
                others["events"].append(_event(_KINDS[kind], item[0].fe))
            elif kind == _RECORDING:
                others["recordings"].append(item[0].rec.state)
    Path("others.json").write_text(json.dumps(others), encoding="ascii")


def _message(event: Any) -> tuple[int, str]:
    """Return the time, and the text's bytes in hexadecimal: their encoding is not known here."""
    text = ctypes.string_at(ctypes.addressof(event.message[0]) + struct.calcsize("h"), event.message[0].len)
    return event.sttime, text.rstrip(b"\0").hex()


def _event(kind: str, event: Any) -> dict[str, Any]:
    row = {
        "kind": kind,
        "eye": "right" if event.eye else "left",
        "onset_ms": event.sttime,
        "offset_ms": event.entime,
    }
    if kind == "fixation":
        row |= {"x_px": event.gavx, "y_px": event.gavy}
    elif kind == "saccade":
        row |= {
            "start_x_px": event.gstx,
            "start_y_px": event.gsty,
            "end_x_px": event.genx,
            "end_y_px": event.geny,
        }
        row["peak_deg_per_s"] = event.pvel
        per_deg = (event.supd_x + event.eupd_x) / 2, (event.supd_y + event.eupd_y) / 2
        if min(per_deg) > 0 and max(event.gstx, event.genx) < 1e7:
            across, down = (event.genx - event.gstx) / per_deg[0], (event.geny - event.gsty) / per_deg[1]
            row["amplitude_deg"] = (across**2 + down**2) ** 0.5
    return row


if __name__ == "__main__":
    main()
