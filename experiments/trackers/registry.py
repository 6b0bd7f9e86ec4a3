"""The list of eye trackers. To add one, write a subclass of `Tracker` in this folder and name it here."""

import pkgutil
from typing import TYPE_CHECKING

from ...core.errors import InputError

if TYPE_CHECKING:
    from .tracker import Tracker

# Each is "module:Class", so that the command line can list them without loading them.
TRACKERS = {
    "eyelink": "eyelink:EyeLinkTracker",
    "mouse": "mouse:MouseTracker",
    "simulated": "simulated:SimulatedTracker",
}


def tracker_class(tracker: "str | type[Tracker]") -> "type[Tracker]":
    """Return the tracker of a name. A user's own class is returned as it is."""
    if not isinstance(tracker, str):
        return tracker
    if tracker not in TRACKERS:
        raise InputError(f"There is no tracker {tracker!r}. Choose one of: {', '.join(TRACKERS)}.")
    return pkgutil.resolve_name(f"{__package__}.{TRACKERS[tracker]}")
