"""The one file that a lab attaches to a bug report. It holds nothing about any participant."""

import importlib.metadata
import platform
import re
import traceback
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from ..core.errors import InputError
from ..core.files import PathLike, json_text
from ..study.folder import Study
from .rig import Finding

REPORT_FILE = "rig-check.txt"

_HEADING = "surpriselab rig check"


def checked_report_path(path: PathLike) -> Path:
    """Refuse a path at which the report would replace anything but an earlier one."""
    path = Path(path)
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no such folder. Check the path.")
    if path.is_dir() or (path.exists() and not path.read_bytes().startswith(_HEADING.encode())):
        raise InputError(f"{path}: this exists, and is not the report of a rig check. Choose another name.")
    return path


def rig_report(
    study: Study, findings: Iterable[Finding], facts: Mapping[str, str], error: BaseException | None
) -> str:
    """Return the findings, any error that ended the check, the computer, the settings and the packages."""
    packages = sorted(
        {f"{one.name} {one.version}" for one in importlib.metadata.distributions()}, key=str.lower
    )
    computer = {"python": platform.python_version(), "system": platform.platform(), **facts}
    sections = {
        "Findings": "\n".join(map(Finding.line, findings)),
        "The check ended with this error": "".join(traceback.format_exception(error)) if error else "",
        "Computer": "\n".join(f"{name}: {value}" for name, value in computer.items()),
        "Settings": json_text(study.settings.model_dump()),
        "Packages": "\n".join(packages),
    }
    parts = [f"## {title}\n{text.rstrip()}" for title, text in sections.items() if text]
    report = "\n\n".join([f"{_HEADING}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC", *parts]) + "\n"
    # Paths can hold the names of people.
    report = re.sub(r'File ".*?([^/\\"]+[/\\][^/\\"]+)"', r'File "\1"', report)
    return report.replace(str(study.root), "STUDY").replace(str(Path.home()), "~")
