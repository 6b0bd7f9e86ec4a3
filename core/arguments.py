"""Naming an argument in a message as the user typed it, and accepting one value in place of a list."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

# Set while the command line runs. A plain global, since messages are also made on worker threads.
_options: Mapping[str, str] | None = None


@contextmanager
def naming_options(options: Mapping[str, str]) -> Iterator[None]:
    """Make messages inside a `with` block name command-line options in place of Python arguments.

    `options` maps an argument to its option wherever the two are spelled differently.
    """
    global _options
    before, _options = _options, options
    try:
        yield
    finally:
        _options = before


def argument(name: str, value: object = None) -> str:
    """Name an argument in a message: `rate_hz=20` to a Python program, and `--rate-hz 20` on the command line."""
    if _options is None:
        return f"`{name}`" if value is None else f"{name}={value!r}"
    option = _options.get(name, "--" + name.replace("_", "-"))
    if value is None or value is True:
        return option
    return f"{option} {value:g}" if isinstance(value, float) else f"{option} {value}"


def wording(*, python: str, command_line: str) -> str:
    """Return the advice that suits the caller. Use it where the two differ by more than an `argument`."""
    return python if _options is None else command_line


def as_tuple(values: Item | Iterable[Item]) -> tuple[Item, ...]:
    """Return one value, or several, as a tuple. A string counts as one value, and is not split into letters."""
    if isinstance(values, str | os.PathLike) or not isinstance(values, Iterable):
        return (values,)  # pyright: ignore[reportReturnType]
    return tuple(values)
