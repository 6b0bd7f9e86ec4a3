"""A study folder: making one, finding one, and locking it while it is changed."""

import re
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from ..core.arguments import argument, as_tuple, wording
from ..core.errors import InputError
from ..core.files import PathLike, exclusive, write_text
from ..core.notebook import Brief
from .bids import describe_dataset
from .settings import Settings, parse_settings, read_settings, settings_template

SETTINGS_FILE = "study.toml"


@dataclass(frozen=True, repr=False)
class Study(Brief):
    """A study's folder, as an absolute path, and its settings. It can be passed wherever a path is expected."""

    root: Path
    settings: Settings

    def __fspath__(self) -> str:
        return str(self.root)

    def _summary(self) -> str:
        return str(self.root)

    def locked(self, name: str, what: str, *, wait_s: float = 0) -> AbstractContextManager[None]:
        """Lock the part of the study called `name` against other commands. `what` names it in the error message."""
        folder = self.root / ".locks"
        folder.mkdir(exist_ok=True)
        return exclusive(folder / f"{zlib.crc32(name.lower().encode()):08x}.lock", what, wait_s=wait_s)

    def planning(self) -> AbstractContextManager[None]:
        """Lock the study while adding sessions, since each plan depends on those before it."""
        return self.locked("study", str(self.root), wait_s=60)

    def tracking(self) -> AbstractContextManager[None]:
        """Lock the eye tracker, since a second connection would end a recording."""
        return self.locked("tracker", "The eye tracker")


def is_study(path: PathLike) -> bool:
    """Tell whether `path` is a study folder."""
    return (Path(path) / SETTINGS_FILE).is_file()


def nearest_study(holding: PathLike | Iterable[PathLike]) -> Path | None:
    """Return the study at or above the working folder or, failing that, the one that holds some of these files."""
    starts = [Path.cwd(), *(Path(file).resolve() for file in as_tuple(holding))]
    return next((up for start in starts for up in (start, *start.parents) if is_study(up)), None)


def open_study(path: PathLike | None = None, *, holding: PathLike | Iterable[PathLike] = ()) -> Study:
    """Open a study, and read its settings.

    Parameters
    ----------
    path
        Its folder or its `study.toml`. By default, the nearest study at or above the working folder.
    holding
        Files, such as sets, whose study to open if the working folder is in none.

    Returns
    -------
    Study

    Examples
    --------
    >>> from surpriselab import study
    >>> study.open_study("mtv_study").settings.screen.distance_cm
    80.0
    """
    if path is None:
        root = nearest_study(holding)
        if root is None:
            raise InputError(
                f"{Path.cwd()}: no {SETTINGS_FILE} here or above. Make a study with {_how_to_make_one()}, "
                f"then work inside it or give {argument('study')}."
            )
    else:
        root = Path(path).parent if Path(path).name == SETTINGS_FILE else Path(path)
        if not is_study(root):
            raise InputError(f"{root}: no {SETTINGS_FILE} here. Make a study with {_how_to_make_one()}.")
    return Study(root.resolve(), read_settings(root / SETTINGS_FILE))


def _how_to_make_one() -> str:
    return wording(python="`study.create_study(folder)`", command_line="`surpriselab init DIR`")


def create_study(
    folder: PathLike, *, width_cm: float | None = None, distance_cm: float | None = None
) -> Study:
    """Make a folder a study: a BIDS data set with a commented `study.toml`. Files already in it stay.

    Parameters
    ----------
    folder
        A new folder, or one that holds your stimuli.
    width_cm, distance_cm
        The screen's width and the viewing distance, if they have been measured.

    Returns
    -------
    Study

    Examples
    --------
    >>> from surpriselab import study
    >>> study.create_study("my-study", width_cm=53, distance_cm=60).settings.rsvp.rate_hz
    20.0
    """
    folder = Path(folder)
    path = folder / SETTINGS_FILE
    if folder.is_file():
        raise InputError(f"{folder}: this is a file. Give the name of a folder.")
    if path.exists():
        raise InputError(f"{path}: this is already a study. Edit that file, or choose another folder.")
    text = settings_template()
    for name, value in {"width_cm": width_cm, "distance_cm": distance_cm}.items():
        if value is not None:
            text = re.sub(rf"# {name} = \S+ +", f"{name} = {float(value)} ".ljust(29), text)
    settings = parse_settings(text, path)
    describe_dataset(folder.resolve())
    write_text(path, text)
    return Study(folder.resolve(), settings)
