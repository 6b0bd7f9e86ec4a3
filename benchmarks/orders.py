"""What reordering does to a set of photos: true Ws and Ms, equated sides, and the audit.

python benchmarks/orders.py SHARED_DATA WORK_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.near_target import near_target
from surpriselab.workflows import make_rsvp_set, reorder_rsvp_set, score_rsvp_set

SEQUENCES = 200
GOALS = (
    {"to": "easy"},
    {"to": "hard"},
    {"to": "easy", "match": "contrast"},
    {"to": "hard", "match": "contrast"},
    {"to": "hard", "match": "contrast,luminance"},
    {"masking": 0},
    {"to": "hard", "side": "forward"},
)


def main(data: Path, work: Path) -> None:
    photos = data / "animal_photos"
    original = make_rsvp_set(photos / "animal", photos / "no_animal", SEQUENCES, work / "orders.csv", seed=14)
    columns = ["forward_masking", "backward_masking"]
    print("original: SD of each side", score_rsvp_set(original)[columns].std().round(4).tolist())
    for goal in GOALS:
        start_s = time.perf_counter()
        reordered = reorder_rsvp_set(original, **goal)
        elapsed_s, sides = time.perf_counter() - start_s, score_rsvp_set(reordered)[columns]
        print(
            f"{goal}: W {(sides < 0).all(axis=1).mean():.1%}, M {(sides > 0).all(axis=1).mean():.1%}, "
            f"out of reach {reordered.outcomes['out_of_reach'].mean():.1%}; sides {sides.mean().round(4).tolist()}, "
            f"SD {sides.std().round(4).tolist()}; contrast {near_target(reordered, np.std).round(2).tolist()} SD; "
            f"place found in {reordered.audit.place_found_after:.0%}; {elapsed_s:.0f} s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
