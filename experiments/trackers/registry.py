"""The list of eye trackers. To add one, write a subclass of `Tracker` in this folder and name it here."""

import pkgutil
import sys
from pathlib import Path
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


def tracker_class(tracker: "str | type[Tracker]", study: Path) -> "type[Tracker]":
    """Return the tracker of a name, or of `module:Class`. A user's own class is returned as it is."""
    if not isinstance(tracker, str):
        return tracker
    if tracker in TRACKERS:
        return pkgutil.resolve_name(f"{__package__}.{TRACKERS[tracker]}")
    if ":" not in tracker:
        raise InputError(
            f"There is no tracker {tracker!r}. Choose one of: {', '.join(TRACKERS)}; or your own, as module:Class."
        )
    return _own_class(tracker, [Path.cwd(), study])


def _own_class(name: str, folders: list[Path]) -> "type[Tracker]":
    from .tracker import Tracker

    # Last, so that a lab's own file never takes the place of an installed package.
    sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]
    try:
        found = pkgutil.resolve_name(name.replace(".py:", ":"))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The tracker {name!r} cannot be loaded ({error}). For a class MyTracker in the file my_tracker.py, "
            "in the study or the working folder, write my_tracker:MyTracker."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Tracker)):
        raise InputError(f"{name} is not a tracker. Make it a subclass of surpriselab.experiments.Tracker.")
    lacking = [*sorted(found.__abstractmethods__), *([] if hasattr(found, "name") else ["name"])]
    if lacking:
        raise InputError(
            f"The tracker {name} has no {' and no '.join(lacking)}. Add what is missing to its class."
        )
    return found
