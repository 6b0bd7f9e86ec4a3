"""The timing of each trial, by which results are given apart."""

from collections import Counter

import pandas as pd

from ...stimuli.rsvp.timing import Timing, merged_timings


def trial_timings(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's `Timing`. Those that differ only by a screen's rounding get the commonest of them."""
    pairs = list(map(Timing, trials["picture_ms"], trials["blank_ms"]))
    merged = merged_timings(timing for timing, _ in Counter(pairs).most_common())
    return pd.Series([merged[timing] for timing in pairs], trials.index, dtype=object)


def timing_labels(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's timing in words, as categories from the fastest to the slowest."""
    timings = trial_timings(trials)
    names = {
        timing: str(timing) for timing in sorted(set(timings), key=lambda timing: (timing.soa_ms, timing))
    }
    return pd.Series(
        pd.Categorical([names[timing] for timing in timings], list(names.values()), True), trials.index
    )
