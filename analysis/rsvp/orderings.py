"""Whether two conditions differ only in order, and which of them was meant to be the easier."""

from collections.abc import Hashable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.arguments import argument
from ...core.snapshot import current_checksum
from ...stimuli.rsvp.orderings import family_key
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.rsvp.rates import are_alike

# How the names that `reorder` gives begin.
_OUR_CONDITIONS = ("made_easy", "made_hard", "hit_rate_", "masking_")
_MEANT_TO_BE = {"made_easy": 1, "original": 0, "made_hard": -1}  # higher is easier
_SMALLEST_AIM = 0.01  # in hit rate


def differ_in_order(
    targets: pd.DataFrame, sequences: Mapping[str, RsvpSequence], first: str, second: str
) -> bool:
    """Tell whether two conditions are orderings of the same pictures, and not a variable of the lab's own.

    `targets` are trials with a target. `sequences` are those whose pictures are known.
    """
    shown = targets.drop_duplicates(["condition", "sequence"])
    pairs = shown[shown["condition"] == first].merge(shown[shown["condition"] == second], on="source")
    has_common_sequence = (pairs["sequence_x"] == pairs["sequence_y"]).any()
    if "picture_ms" in targets and len(pairs) and not any(map(_same_timing, pairs.to_dict("records"))):
        return False
    pairs = pairs[pairs[["sequence_x", "sequence_y"]].isin(list(sequences)).all(axis=1)]
    if pairs.empty:
        return _are_ours(first, second) or not has_common_sequence

    @cache
    def key(path: Path) -> str:
        return current_checksum(path) if path.is_file() else str(path)

    def contents(name: str) -> list[str]:
        return list(map(key, sequences[name].pictures))

    def are_twins(one: str, other: str) -> bool:
        keys = {family_key(contents(name), *sequences[name].focus_indices) for name in (one, other)}
        return len(keys) == 1 and sequences[one].timing.match_in([sequences[other].timing]) is not None

    ones, others = (list(map(contents, pairs[column])) for column in ("sequence_x", "sequence_y"))
    same_pictures = list(map(are_twins, pairs["sequence_x"], pairs["sequence_y"]))
    # A target may also have been shown among other distractors, in another set.
    each_has_its_twin = pairs.assign(same=same_pictures).groupby("source")["same"].any().all()
    return bool(each_has_its_twin and ones != others and not has_common_sequence)


def _same_timing(pair: Mapping[Hashable, Any]) -> bool:
    return all(are_alike(pair[f"{name}_x"], pair[f"{name}_y"]) for name in ("picture_ms", "blank_ms"))


def order_caveats(
    targets: pd.DataFrame, sequences: Mapping[str, RsvpSequence], first: str, second: str
) -> list[str]:
    """Say what a table leaves open about two conditions, if they are taken for orderings that were mixed."""
    shown, caveats = targets[targets["condition"].isin([first, second])].sort_index(), []
    if not _are_ours(first, second) and not shown["sequence"].isin(list(sequences)).any():
        caveats.append(
            f"This assumes that {first} and {second} differ only in order, as their source_sequence says. "
            f"Give {argument('sets')} to have that checked."
        )
    if "trial" not in shown or shown["trial"].isna().all():
        conditions = shown.groupby("subject")["condition"]
        runs = shown[shown["condition"] != conditions.shift()].groupby("subject")["condition"].agg(tuple)
        if len(blocks := {each for each in runs if len(each) > 1}) == 1 and len(order := blocks.pop()) == 2:
            caveats.append(
                f"But every observer's rows of {order[0]} come before those of {order[1]}. Unless the table was only "
                "sorted that way, this may be practice or fatigue: number the trials in a column 'trial'."
            )
    return caveats


def _are_ours(*conditions: str) -> bool:
    return all(name == "original" or name.startswith(_OUR_CONDITIONS) for name in conditions)


def meant_easier(targets: pd.DataFrame, first: str, second: str) -> str | None:
    """Return the condition that reordering meant to be the easier of two, or None if that is not known.

    `targets` has the `hit_rate` that each sequence promised, and the `hit_rate_before` of its original.
    """
    promises = targets.groupby("condition")[["hit_rate", "hit_rate_before"]].mean()

    def expected_rate(condition: str, other: str) -> float:
        if condition == "original" and pd.notna(promises["hit_rate_before"][other]):
            return promises["hit_rate_before"][other]
        return promises["hit_rate"][condition]

    by_name = [
        next((ease for start, ease in _MEANT_TO_BE.items() if name.startswith(start)), float("nan"))
        for name in (first, second)
    ]
    for lead in (by_name[0] - by_name[1], expected_rate(first, second) - expected_rate(second, first)):
        if abs(lead) > _SMALLEST_AIM:
            return first if lead > 0 else second
    return None
