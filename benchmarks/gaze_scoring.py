"""Scoring against gaze: speed, results on real people, and whether the intervals cover the truth.

python benchmarks/gaze_scoring.py SHARED_DATA [speed|results|coverage]...
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from yardstick import cpu_seconds, yardstick_seconds

from surpriselab.analysis.scoring.intervals import Bootstrap
from surpriselab.analysis.scoring.metrics import score_maps
from surpriselab.analysis.scoring.model_scores import GazeScores
from surpriselab.modeling.maps.gaze_models import DYNAMIC, STATIC
from surpriselab.workflows import score_gaze

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.scoring import lund_saccades

_COLUMNS = ["model", "n", "doh", "doh_se", "doh_se_saccades", "auc", "shuffled_auc", "nss", "kl"]


def speed(*_: Path) -> None:
    """The metrics alone, on the job for which pysaliency's time is known."""
    generator = np.random.default_rng(0)
    maps = generator.random((1000, 30, 40), np.float32).repeat(10, axis=0)
    rows, columns = generator.integers(0, 30, (2, 10_000))
    seconds = cpu_seconds(lambda: score_maps(maps, rows, columns, negatives=maps[0]))
    print(
        f"every metric, 10,000 fixations on maps of 40x30: {seconds:.3f} s, {seconds / yardstick_seconds():.2f} Y"
    )


def results(shared: Path, scratch: Path) -> None:
    def show(label: str, scores: GazeScores) -> None:
        print(
            f"\n{label}; left out: {scores.left_out}",
            scores.table[_COLUMNS].round(3).to_string(index=False),
            sep="\n",
        )
        print(scores.scoreboard.compare(DYNAMIC, STATIC).to_string(index=False))

    video, still = shared / "video_gaze", shared / "still_gaze"
    for leaky in (True, False):
        show(f"video_gaze, leaky={leaky}", score_gaze(video / "fixations.csv", video / "videos", leaky=leaky))
    show("raw samples", score_gaze(lund_saccades(shared, scratch), shared / "labelled_saccades" / "videos"))
    show("still_gaze", score_gaze(still / "fixations.csv", still / "images"))


def coverage(*_: Path) -> None:
    """Simulate 1,000 studies of each size, whose observers, clips and saccades all vary about a mean of 0."""
    generator = np.random.default_rng(0)
    for n_observers, n_clips in ((4, 4), (8, 50), (32, 16)):
        observers, clips = (index.ravel() for index in np.indices((n_observers, n_clips, 20))[:2])
        values = generator.normal(0, 40, (len(clips), 1000))
        values += generator.normal(0, 4, (n_observers, 1000))[observers]
        values += generator.normal(0, 15, (n_clips, 1000))[clips]
        estimate = Bootstrap(pd.Series(observers), pd.Series(clips)).estimate(values)
        low, high = estimate.interval
        naive = np.mean(np.abs(estimate.value) < 1.96 * estimate.saccade_se)
        ours = np.mean(low * high < 0)
        print(f"{n_observers} observers, {n_clips} clips: intervals cover {ours:.1%}, by saccade {naive:.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, results, coverage)}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SURPRISELAB_CACHE"] = folder
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]), Path(folder))
