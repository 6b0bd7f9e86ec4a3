"""Validity flags, which programs write as words, as 1 and 0, or as Tobii's codes from 0 to 4."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from ...core.table_headers import Header, listed_columns
from ...core.tables import BOOLEANS
from .columns import SIDES, column_like, eye_column, letters
from .row_samples import EyeColumns, mark_lost
from .rows import Rows

_VALID = "(?:is)?(?:gaze|gazepoint|sample)?valid(?:ity)?"
_PUPIL_VALID = "pupilvalid(?:ity)?"
_LOST = "(?:is|in)?(?:gaze)?(?:blink|lost|missing|trackloss|invalid)"
_YES = [word for word, meaning in BOOLEANS.items() if meaning]
_NO = [word for word, meaning in BOOLEANS.items() if not meaning]
_TOBII_BAD_CODES = ("2", "3", "4")  # 0 and 1 are good, 2 and 3 may be the other eye, and 4 is no eye


def flag_is(rows: Rows, key: str, values: Iterable[str]) -> np.ndarray:
    """Tell in which rows a flag has one of some values, however many zero decimals it is written with."""
    wanted = set(values)
    words = [word.lower() for word in rows.text[key].categories]
    return rows.says(key, [word for word in words if re.sub(r"[.,]0*$", "", word) in wanted])


def is_raised(rows: Rows, key: str) -> np.ndarray:
    """Tell in which rows a flag says yes."""
    return flag_is(rows, key, _YES)


def is_invalid(rows: Rows, key: str) -> np.ndarray:
    """Tell in which rows a flag for "this is valid" says no."""
    return flag_is(rows, key, (*_NO, "invalid"))


def lost_by_validity(
    rows: Rows, keys: Iterable[str | None], *, tobii_codes: bool = False
) -> dict[str, np.ndarray]:
    """Return the lost rows for each of a table's validity columns.

    In Tobii's codes 0 is the best value, but in a yes/no flag 0 means lost. Unless `tobii_codes` settles it,
    the values in all the columns tell which is meant: Tobii's code 1 for one eye always comes with a 3 for
    the other, so 1s without any 2, 3 or 4 are yes/no flags.
    """
    present = list(dict.fromkeys(filter(None, keys)))
    has_bad_codes = any(flag_is(rows, key, _TOBII_BAD_CODES).any() for key in present)
    has_ones = any(flag_is(rows, key, ["1"]).any() for key in present)
    lost = {}
    for key in present:
        if tobii_codes or has_bad_codes or (not has_ones and "validity" in key):
            lost[key] = flag_is(rows, key, {*_TOBII_BAD_CODES, "invalid", *_NO} - {"0"})
        else:
            lost[key] = is_invalid(rows, key)
    return lost


def flag_columns(header: Header) -> list[str | None]:
    """Return the keys of the columns that `apply_flags` needs, the last of which is the trial's."""
    sides = ("", *SIDES.values())
    flags = [eye_column(header, pattern, side) for pattern in (_VALID, _PUPIL_VALID, _LOST) for side in sides]
    return [*flags, column_like(header, "trial(id|nr|number|index)?") if any(flags) else None]


def apply_flags(rows: Rows, eyes: Mapping[str, EyeColumns]) -> None:
    """Empty the samples that a lab's own column, such as `valid`, `left_validity` or `blink`, marks as lost."""
    *flags, trial = flag_columns(rows.header)
    keys = [key for key in flags if key and not _is_condition(rows, key, trial)]
    says_lost = [key for key in keys if re.search(_LOST, letters(key))]
    lost = lost_by_validity(rows, [key for key in keys if key not in says_lost])
    lost |= {key: is_raised(rows, key) for key in says_lost}
    used = []
    for name, eye in eyes.items():
        gaze = [eye.x, eye.y, eye.pupil]
        for side in dict.fromkeys(["", SIDES.get(name, "")]):
            for pattern, emptied in ((_VALID, gaze), (_LOST, gaze), (_PUPIL_VALID, [eye.pupil])):
                key = eye_column(rows.header, pattern, side)
                if key in lost and lost[key].any():
                    mark_lost(rows, lost[key], *emptied)
                    used.append(key)
    if used:
        rows.notes += (
            f"Samples were emptied where {listed_columns(dict.fromkeys(used))} marks them as lost. "
            "Rename a column that means something else.",
        )


def _is_condition(rows: Rows, key: str, trial: str | None) -> bool:
    """Tell whether a `validity` column is an experimental condition, as in a cueing task, and not about tracking.

    A condition never changes within a trial.
    """
    if trial is None or not re.fullmatch("(is)?valid(ity)?", letters(key)):
        return False
    flags, trials = rows.text[key].codes, rows.text[trial].codes
    return not ((flags[1:] != flags[:-1]) & (trials[1:] == trials[:-1])).any()
