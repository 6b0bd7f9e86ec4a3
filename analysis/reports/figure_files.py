"""Writing a figure as a result. Checking its path does not load Matplotlib."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.files import PathLike
from ...core.results import check_output, result_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_figure_output(path: PathLike, kind: str) -> None:
    """Refuse a figure's path whose suffix names no format, or that holds something else."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a figure's name must end in .png, .svg or .pdf.")
    check_output(path, kind)


def write_figure(
    figure: "Figure", path: PathLike, kind: str, settings: Mapping[str, Any], **facts: Any
) -> None:
    """Write a figure with its record. Among the `facts`, `simulated` also marks the figure itself."""
    from .figures import figure_bytes

    drawn = figure_bytes(figure, Path(path).suffix.lower()[1:], simulated=facts.get("simulated", False))
    with result_file(path, kind, settings, **facts) as partial:
        partial.write_bytes(drawn)
