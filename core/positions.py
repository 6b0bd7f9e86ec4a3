"""Positions in a sequence count from 1, and Python's indices from 0. One must never pass for the other."""

from .errors import InputError


class Position(int):
    """A place in a sequence, counted from 1. It is an `int`, but whatever takes an index from 0 refuses it."""


def as_index(index: int, name: str) -> int:
    """Return an argument that counts from 0, refusing a `Position`."""
    if isinstance(index, Position):
        raise InputError(
            f"{name} counts from 0, but was given the position {index}, which counts from 1. Subtract 1."
        )
    return index
