"""What reordering does to a set of photos: true Ws and Ms, equated sides, and the audit.

python benchmarks/orders.py SHARED_DATA WORK_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from surpriselab.stimuli import RsvpSet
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


def contrast_near_target(reordered: RsvpSet) -> np.ndarray:
    """Measure the earlier pictures and each flanker from the files, without the product's audit."""
    paths = {path for sequence in reordered for path in sequence.pictures}
    contrast = {path: np.asarray(Image.open(path).convert("L")).std() for path in paths}
    rows = []
    for sequence in reordered:
        own, focus = np.array([contrast[path] for path in sequence.pictures]), sequence.focus_index
        rows.append([own[: focus - 1].mean(), own[focus - 1], own[focus + 1]] - np.delete(own, focus).mean())
    return np.mean(rows, axis=0) / np.std(list(contrast.values()))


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
            f"SD {sides.std().round(4).tolist()}; contrast {contrast_near_target(reordered).round(2).tolist()} SD; "
            f"place found in {reordered.audit.place_found_after:.0%}; {elapsed_s:.0f} s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
