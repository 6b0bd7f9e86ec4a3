"""Each person's threshold in a session that held their hit rate, and whether the ladder reached them."""

from typing import Any

import numpy as np
import pandas as pd

from ...study.inclusion import listed_subjects
from ...study.rsvp.staircase import N_STEPS, move
from .behaviour import is_held
from .crossed import CONFIDENCE
from .timings import timing_labels
from .verdict import p_text

RUN_IN_SHARE = 0.2  # of a staircase's targets, during which it finds the person's level
LEAST_TARGETS = 20  # after that
# A person is beyond reach if the ladder's end cost them this much hit rate, and this many steps.
_REACH_TOLERANCE, _LEAST_LOST_STEPS = 0.03, 2
_BLOCKS = 6  # successive trials are alike, so the standard error comes from the means of blocks
_SHUFFLES = 999
_BEYOND = {"above": "even the hardest orders were too easy", "below": "even the easiest orders were too hard"}


def staircases_of(trials: pd.DataFrame) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Split usable trials into staircases. Each comes with its `subject`, `session`, `hold` and `timing`."""
    held = trials[is_held(trials)].sort_values("trial", kind="stable")
    keys = [*held.filter(["subject", "session", "hold"]), "timing"]
    groups = held.assign(timing=timing_labels(held)).groupby(keys, observed=True)
    return [
        (dict(zip(keys, values, strict=True)), own) for values, own in groups if own["target_present"].any()
    ]


def threshold_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each staircase among some usable trials."""
    return pd.DataFrame([keys | _threshold(own, keys["hold"]) for keys, own in staircases_of(trials)])


def _threshold(trials: pd.DataFrame, hold: float) -> dict[str, Any]:
    targets = trials[trials["target_present"]]
    settled = targets.iloc[int(RUN_IN_SHARE * len(targets)) :]
    blanks = trials[~trials["target_present"] & (trials["trial"] > settled["trial"].min())]
    row = {
        "targets": len(settled),
        "hit_rate": settled["response"].mean(),
        "false_alarm_rate": blanks["response"].astype(float).mean(),
        "mean_step": settled["ladder_step"].mean(),
        "threshold": np.nan,
        "threshold_se": np.nan,
        "reach": _reach(settled, hold),
    }
    if row["reach"] == "within":
        masking = settled["ladder_masking"].to_numpy(float)
        blocks = [block.mean() for block in np.array_split(masking, _BLOCKS)]
        row |= {"threshold": masking.mean(), "threshold_se": np.std(blocks, ddof=1) / _BLOCKS**0.5}
    return row


def _reach(settled: pd.DataFrame, hold: float) -> str:
    """Say whether the person is `within` the ladder's reach, or `above` or `below` it.

    A staircase misses its hit rate only by the steps that it could not take, at an end of the ladder.
    """
    if len(settled) < LEAST_TARGETS:
        return "too few targets"
    wanted = settled["ladder_step"] + move(hold, settled["response"].astype(float))
    lost = (wanted - wanted.clip(1, N_STEPS)).sum()
    miss = settled["response"].mean() - hold
    if abs(lost) > max(_REACH_TOLERANCE * len(settled), _LEAST_LOST_STEPS) and lost * miss > 0:
        return "above" if lost > 0 else "below"
    return "within"


def order_effect_p(trials: pd.DataFrame) -> float:
    """Test whether hits fell with the step of the ladder, in all the staircases of some usable trials together.

    A staircase gives a slope even if order does nothing, since high steps are those after which misses came. So the
    slope is compared with those of the same staircases, replayed with their answers shuffled.
    """
    rng, (covariances, variances) = np.random.default_rng(0), np.zeros((2, 1 + _SHUFFLES))
    for keys, own in staircases_of(trials):
        targets = own[own["target_present"]]
        hits = targets["response"].to_numpy(float)
        answers = np.vstack([hits, rng.permuted(np.tile(hits, (_SHUFFLES, 1)), axis=1)]).T  # [target, replay]
        steps = np.full(answers.shape, float(targets["ladder_step"].iloc[0]))
        for index in range(1, len(steps)):
            steps[index] = (steps[index - 1] + move(keys["hold"], answers[index - 1])).clip(1, N_STEPS)
        steps -= steps.mean(axis=0)
        covariances, variances = (
            covariances + (steps * answers).sum(axis=0),
            variances + (steps**2).sum(axis=0),
        )
    slopes = (covariances / np.maximum(variances, 1e-9)).round(9)
    return float(np.mean(slopes <= slopes[0]))


def threshold_lines(table: pd.DataFrame) -> list[str]:
    """Give the result of each staircase in a sentence."""
    lines = []
    for row in table.to_dict("records"):
        who = listed_subjects([row["subject"]]) + (f", at {row['timing']}," if len(table) > 1 else "")
        rate = f"{row['hit_rate']:.0%} hits in the last {row['targets']} targets, aiming at {row['hold']:.0%}"
        if row["reach"] in _BEYOND:
            lines.append(f"{who} is beyond the ladder's reach: {_BEYOND[row['reach']]} ({rate}).")
        elif row["reach"] == "within":
            threshold = f"a masking of {row['threshold']:+.4f} (standard error {row['threshold_se']:.4f})"
            lines.append(f"{who} has a threshold at {threshold}: {rate}.")
        else:
            lines.append(
                f"{who} has no threshold, which needs {LEAST_TARGETS} targets after the run-in ({rate})."
            )
    return lines


def hold_summary(table: pd.DataFrame, order_p: float) -> str:
    """Say how well the staircases held and whether order did it, and name those who were beyond reach."""
    miss = 100 * (table["hit_rate"] - table["hold"]).abs().median()
    sentences = [
        f"After the run-in, the median staircase was {miss:.1f} points from the hit rate that it was to hold."
    ]
    if order_p < 1 - CONFIDENCE:
        sentences.append(f"Harder orders lowered the hits ({p_text(order_p)}).")
    else:
        sentences.append(
            f"These data do not show that order affected the hits ({p_text(order_p)}), so the thresholds may be "
            "no more than where the staircases drifted."
        )
    for reach, reason in _BEYOND.items():
        if len(beyond := table["subject"][table["reach"] == reach]):
            sentences.append(f"Beyond the ladder's reach, since {reason}: {listed_subjects(beyond)}.")
    return " ".join(sentences)
