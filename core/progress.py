"""Progress of long work. Silent unless the caller, such as the command line, sets a display."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
ProgressDisplay = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[ProgressDisplay | None] = ContextVar("progress_display", default=None)


def _progress_bar(items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
    """Yield `items` while showing a progress bar, which a terminal clears at the end."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    # A notebook can redraw a line of text too. Rich's own bar for notebooks needs ipywidgets.
    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=label)


@contextmanager
def showing_progress(display: ProgressDisplay | None = _progress_bar) -> Iterator[None]:
    """Show the progress of all long work inside a `with` block. Outside one, functions are silent.

    Parameters
    ----------
    display
        By default, a bar. Your own is called as `display(items, label, total)`, and returns the items as it counts
        them. `total` is None if it is unknown. With tqdm: `lambda items, label, total: tqdm(items, label, total)`.

    Returns
    -------
    context manager

    Examples
    --------
    >>> from surpriselab import core, workflows
    >>> with core.showing_progress():
    ...     scores = workflows.score_rsvp_set("sample.csv")
    """
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Return `items`, counted on the progress display if there is one."""
    display = _display.get()
    if total is None and isinstance(items, Sized):
        total = len(items)
    return display(items, label, total) if display else items
