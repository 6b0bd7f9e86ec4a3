"""The search against 10,000 shuffles of 20 pictures, and against every ordering of 8.

python benchmarks/search.py ../shared/data
"""

import itertools
import math
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from yardstick import yardstick_seconds

from surpriselab.core.workers import parallel_map
from surpriselab.modeling import Stream, search_order
from surpriselab.stimuli.pictures.reading import find_pictures, read_picture

SEQUENCES = 30
SHUFFLES = 10_000


def trial(photos: Path, length: int, number: int) -> list[tuple[bool, float]]:
    """Return, for hard and then easy, whether the search did as well as asked, and its CPU seconds."""
    rng = np.random.default_rng([2009, length, number])
    focus = 5 + number % 10 if length == 20 else 2 + number % 4
    paths = rng.choice(np.array(find_pictures(photos / "no_animal")), length, replace=False)
    paths[focus] = rng.choice(np.array(find_pictures(photos / "animal")))
    masking = partial(
        Stream.from_pixels([read_picture(path, (256, 384)) for path in paths]).masking, index=focus
    )
    others = np.delete(np.arange(length), focus)
    rivals = (
        (rng.permutation(others) for _ in range(SHUFFLES))
        if length == 20
        else itertools.permutations(others, focus + 1)
    )
    values = np.array([masking(np.insert(rival, focus, focus)) for rival in rivals])
    outcomes = []
    for sign in (1, -1):
        start_s = time.thread_time()
        margin = sign * search_order(masking, length, focus, sign * math.inf).after - (sign * values).max()
        outcomes.append((margin > 0 if length == 20 else margin == 0, time.thread_time() - start_s))
    return outcomes


def main(data: Path) -> None:
    yardstick_s = yardstick_seconds()
    for length, claim in ((20, f"beats {SHUFFLES:,} shuffles"), (8, "finds the optimum")):
        outcomes = np.array(
            list(parallel_map(partial(trial, data / "animal_photos", length), range(SEQUENCES)))
        )
        (hard, easy), cost_y = outcomes[..., 0].sum(axis=0), outcomes[..., 1] / yardstick_s
        print(
            f"{length} pictures: {claim} in {hard:.0f} (hard) and {easy:.0f} (easy) of {SEQUENCES}; "
            f"{cost_y.mean():.2f} Y a sequence, at most {cost_y.max():.2f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
