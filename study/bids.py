"""The files that make a study folder a BIDS data set."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..core.files import write_json, write_text
from ..core.results import FORMAT_VERSION, software_versions
from ..core.tables import table_text
from .screen import Screen

_IGNORE = """\
# Only these belong to the BIDS data set, so sets, clips and reports may be kept beside them.
/*
!/README
!/dataset_description.json
!/participants.json
!/participants.tsv
!/sub-*/
"""
_README = """\
Recorded with surpriselab. The settings are in study.toml.

sub-*/       the behaviour and gaze of each participant, in BIDS
sourcedata/  the original record of each session: its plan, checksums, flip times and tracker files

A task whose name contains "simulated" holds no human data. One that contains "pilot" was run without
passing the rig check. Describe your study here before you share it.
"""


def describe_dataset(root: Path) -> None:
    """Write those of the data set's top-level files that are missing."""
    for name, text in {".bidsignore": _IGNORE, "README": _README}.items():
        if not (root / name).exists():
            write_text(root / name, text)
    if not (root / "dataset_description.json").exists():
        maker = {"Name": "surpriselab", "Version": software_versions()["surpriselab"]}
        write_json(
            root / "dataset_description.json",
            {"Name": root.name, "BIDSVersion": "1.11.1", "DatasetType": "raw", "GeneratedBy": [maker]},
        )


def tsv_text(table: pd.DataFrame, *, header: bool = True) -> str:
    """Return a table as BIDS wants it: tabs, `n/a`, and 1 or 0 for yes or no."""
    table = table.astype(dict.fromkeys(table.select_dtypes(["bool", "boolean"]), "Int8"))
    text = table.select_dtypes(["object", "string"])
    table[text.columns] = text.replace({r"[\t\r\n]": " ", "^$": "n/a"}, regex=True)
    return table_text(table, sep="\t", na_rep="n/a", header=header)


def marks(*, pilot: bool, simulated: bool) -> dict[str, Any]:
    """Return the fields with which every sidecar says what kind of data it describes."""
    return {"FormatVersion": FORMAT_VERSION, "Pilot": pilot, "Simulated": simulated}


def stimulus_presentation(screen: Screen, refresh_hz: float | None) -> dict[str, Any]:
    """Return the sidecar field that describes the screen."""
    fields: dict[str, Any] = {
        "SoftwareName": "surpriselab",
        "SoftwareVersion": software_versions()["surpriselab"],
        "ScreenResolution": [screen.width_px, screen.height_px],
        "ScreenOrigin": ["top", "left"],
    }
    if refresh_hz is not None:
        fields["ScreenRefreshRate"] = refresh_hz
    if screen.width_cm is not None and screen.distance_cm is not None:
        width_m = screen.width_cm / 100
        fields["ScreenSize"] = [width_m, width_m * screen.height_px / screen.width_px]
        fields["ScreenDistance"] = screen.distance_cm / 100
    return {"StimulusPresentation": fields}
