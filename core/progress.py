"""Progress of long work. Silent unless the caller, such as the command line, sets a display."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("progress_display", default=None)


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    """Pass long loops through `display(items, label, total)`, if there is one, inside this block."""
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
