"""Deciding which observer of a trials table a gaze file belongs to."""

import re
from collections.abc import Sequence

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike
from ...core.labels import label_key

_ID_WORDS = ("participant", "subject", "subj", "sub", "observer", "obs", "pp", "vp", "id", "p", "s")
_SEPARATOR = r"[\W_]"


def trials_of_file(
    trials: pd.DataFrame, file_names: Sequence[str], trials_path: PathLike, notes: list[str]
) -> pd.DataFrame:
    """Return the trials of the one person in a recording that does not say whose it is.

    `file_names` are the file's own name, and that of the file from which it was converted, without suffixes.
    """
    observers = list(dict.fromkeys(trials["observer"]))
    for name in file_names:
        named = _named_in(name, observers)
        if len(named) == 1:
            return trials[trials["observer"] == named[0]]
        if not named and _id_number(name, observers) is not None:
            raise InputError(
                f"{trials_path}: has no trials of {name}, only of {', '.join(observers)[:200]}. Add them or, if the "
                f"file's name misleads, say whose it is, as in {argument('observer', observers[0])}."
            )
    spans = trials.groupby("observer").agg({"start_ms": "min", "end_ms": "max"}).sort_values("start_ms")
    if (spans["start_ms"].to_numpy()[1:] < spans["end_ms"].to_numpy()[:-1]).any():
        raise InputError(
            f"{trials_path}: lists {len(spans)} observers whose times overlap, and the gaze file holds one. "
            f"Say whose it is, as in {argument('observer', spans.index[0])}."
        )
    notes.append(
        f"{file_names[0]} names no observer, so its gaze was taken to be that of {', '.join(observers)}."
    )
    return trials


def _named_in(file_name: str, observers: Sequence[str]) -> list[str]:
    """Return the observers whose name is in a file's name, as p01 is in `P01_run2`.

    If there is none, return those whose ID has the same number as the file's name.
    """
    name, number = label_key(file_name), _id_number(file_name, observers)
    if exact := [observer for observer in observers if label_key(observer) == name]:
        return exact
    spelled = [
        observer
        for observer in observers
        if not observer.isdecimal()  # the 2 in p01_run_2 is nobody's name
        and re.search(rf"(?:^|{_SEPARATOR}){re.escape(label_key(observer))}(?:$|{_SEPARATOR})", name)
    ]
    numbered = [one for one in observers if number is not None and _id_number(one, observers) == number]
    # p1 and c1 are two people, but p1 and subject_01 are one.
    return spelled or [
        one for one in numbered if _group_prefix(one, observers) in ("", _group_prefix(file_name, observers))
    ]


def _id(name: str, observers: Sequence[str]) -> re.Match[str] | None:
    """Find an ID in a name. The match's groups are its prefix and its number.

    An ID is a number after a usual word such as "subject", or after the letters with which the observers' own
    names begin. Failing that, it is a number at the start of the name.
    """
    own_words = {match[1] for one in observers if (match := re.match(r"([^\W\d_]+)[\W_]?\d", label_key(one)))}
    words = "|".join(sorted({*_ID_WORDS, *map(re.escape, own_words)}, key=len, reverse=True))
    after_word = re.search(rf"(?:^|{_SEPARATOR})({words}){_SEPARATOR}?(\d+)", label_key(name))
    return after_word or re.match(r"()(\d{1,3})(?![\da-z])", label_key(name))


def _id_number(name: str, observers: Sequence[str]) -> int | None:
    match = _id(name, observers)
    return match and int(match[2])


def _group_prefix(name: str, observers: Sequence[str]) -> str:
    """Return the letters of an ID, such as the c of c1, unless they only mean "participant"."""
    match = _id(name, observers)
    return match[1] if match and match[1] not in _ID_WORDS else ""
