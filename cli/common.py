"""Options and printing that the commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError

Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Workers = Annotated[int | None, typer.Option(min=1, help="How many cores to use.", show_default="all")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
]


def say(*lines: str) -> None:
    """Print each line as plain text, so that brackets in a user's text are never read as markup."""
    for line in lines:
        typer.echo(line)


def parse_size(text: str) -> tuple[int, int]:
    """Read a size given as WIDTHxHEIGHT, in pixels."""
    match = re.fullmatch(r"\s*([0-9]{1,6})\s*[xX\u00d7]\s*([0-9]{1,6})\s*", text)
    if match is None:
        raise InputError(f"a size must be WIDTHxHEIGHT in pixels, such as 384x256; not {text!r}.")
    return int(match[1]), int(match[2])


def parse_spans(text: str | None, option: str) -> list[int]:
    """Read whole numbers given as `3`, `1-8` or `1-3,8`. None gives none."""
    numbers: list[int] = []
    for part in [] if text is None else text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,3})\s*(?:[-\u2013]\s*([0-9]{1,3})\s*)?", part)
        if match is None or int(match[2] or match[1]) < int(match[1]):
            raise InputError(
                f"{option} takes a range from low to high, such as 3-8, or a list such as 3,8; not {text!r}."
            )
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)
    return numbers


def parse_durations(text: str | None, option: str) -> list[float]:
    """Read numbers that are separated by commas. None gives none."""
    if text and re.search(r"(?<![0-9.])([0-9]{2,}|8),[0-9](?![0-9.])", text):
        raise InputError(
            f"{option} {text}: a comma separates durations. Write decimals with a point, as in 16.7."
        )
    try:
        return [] if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes milliseconds, such as 100 or 33.3,50,100; not {text!r}.") from None
