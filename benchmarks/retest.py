"""How often the re-test claims an effect of order where there is none, and how often it finds a real one.

python benchmarks/retest.py
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.retests import NULL_WORLDS, count_claims

STUDIES = 1000
REAL_EFFECTS = {
    "easy and hard differ by 0.4 in d', 150 targets": {"observers": 12, "targets": 150, "effect": 0.2},
    "easy and hard differ by 0.8 in d', 150 targets": {"observers": 12, "targets": 150, "effect": 0.4},
}

if __name__ == "__main__":
    for number, (name, world) in enumerate((NULL_WORLDS | REAL_EFFECTS).items()):
        rng = np.random.default_rng([2009, number])
        effects, differences = count_claims(rng, world, STUDIES)
        print(
            f"{name}: an effect in {effects} of {STUDIES}; any difference in hits or false alarms in {differences}"
        )
