"""The link to an EyeLink's PC: its limits on messages and file names, and fetching its files."""

import base64
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...core.errors import import_extra
from ...core.files import atomic_path
from ...study.record_formats import Entry
from ...study.sessions import Session
from .eyelink_validation import record_validations
from .tracker import TrackerError

NAME = "EyeLink"
MESSAGE_LIMIT = 120

_EDF_SIGNATURE = b"SR_RESEARCH"


def import_pylink() -> Any:
    """Import SR Research's library, and not the unrelated package of the same name."""
    pylink = import_extra("pylink", extra="eyelink", feature="An EyeLink")
    if not hasattr(pylink, "EyeLink"):
        raise TrackerError("The installed pylink is not SR Research's. Replace it with sr-research-pylink.")
    return pylink


def edf_name(session: Session, sitting: Entry) -> str:
    """Name a sitting's file on the tracker's PC: eight characters, which no other recording has had."""
    digest = bytes.fromhex(session.sitting_id(sitting))
    return f"S{base64.b32encode(digest).decode()[:7]}.EDF"


def edf_path(session: Session, sitting: Entry) -> Path:
    """Return where a sitting's EDF file is kept in the study."""
    return session.folder / f"{session.name}_sitting-{sitting['number']}.edf"


def unfetched(session: Session) -> list[Entry]:
    """Return the sittings in which an EyeLink recorded a clip, and whose EDF file is not in the study."""
    sittings = {trial["sitting"].get("number"): trial["sitting"] for trial in session.shown()}
    return [s for s in sittings.values() if s.get("tracker") == NAME and not edf_path(session, s).exists()]


class Link:
    """An open connection to an EyeLink.

    After `close` it refuses all calls, because pylink would send them to its default address.
    """

    def __init__(self, address: str) -> None:
        self.pylink, self._address = import_pylink(), address
        try:
            self._connection = self.pylink.EyeLink(address)
        except RuntimeError as error:
            raise TrackerError(
                f"No EyeLink answers at {address} ({error}). "
                "Check its PC, the cable, and the address in study.toml."
            ) from error

    @contextmanager
    def calls(self) -> Iterator[Any]:
        """Yield pylink's object, and turn its failures into `TrackerError`."""
        if self._connection is None:
            raise TrackerError("The link to the EyeLink is closed.")
        try:
            yield self._connection
        except RuntimeError as error:
            raise TrackerError(
                f"The EyeLink at {self._address} failed ({error}). Check its PC and the cable."
            ) from error

    def require(self, status: int | None, action: str) -> None:
        """Raise unless a call returned pylink's code for success."""
        if status:
            raise TrackerError(f"The EyeLink could not {action} (code {status}). Check its PC and the cable.")

    def message(self, text: str) -> None:
        """Write one line of plain ASCII, of a length that the tracker takes, into the EDF file."""
        line = re.sub(r"[^ -~]", " ", text.encode("ascii", "backslashreplace").decode())
        with self.calls() as tracker:
            self.require(tracker.sendMessage(line[:MESSAGE_LIMIT]), "take a message")

    def close_file(self) -> None:
        """Leave recording mode and close whichever EDF file is open."""
        with self.calls() as tracker:
            tracker.setOfflineMode()
            self.pylink.msecDelay(500)
            tracker.closeDataFile()

    def fetch(self, session: Session, sitting: Entry) -> Path:
        """Copy a sitting's EDF file into the study, after checking that it arrived whole."""
        name, path = edf_name(session, sitting), edf_path(session, sitting)
        # pylink picks another name rather than replace a file, so it is given an empty folder.
        with tempfile.TemporaryDirectory() as folder, self.calls() as tracker:
            size = tracker.receiveDataFile(name, str(Path(folder, name)))
            content = b"".join(file.read_bytes() for file in Path(folder).glob("*.[Ee][Dd][Ff]"))
            videos = list(Path(folder).glob("*.[Ee][Vv][Ff]"))  # of the camera, if the operator recorded any
            total = len(content) + sum(video.stat().st_size for video in videos)
            if size not in (len(content), total) or not content.startswith(_EDF_SIGNATURE):
                raise TrackerError(
                    f"{name} arrived damaged from the EyeLink ({len(content)} of {size} bytes). "
                    "It is still on its PC."
                )
            for video in videos:
                with atomic_path(path.with_name(f"{path.stem}_{video.stem}.evf")) as partial:
                    shutil.copyfile(video, partial)
        record_validations(session, sitting, content)  # first, since a file that is here is not fetched again
        with atomic_path(path) as partial:
            partial.write_bytes(content)
        return path

    def close(self) -> None:
        """Disconnect, if that has not happened yet."""
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(RuntimeError):
                connection.close()
