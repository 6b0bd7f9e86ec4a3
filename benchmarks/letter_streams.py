"""The predictor on people's reports from streams of letters, with observers left out.

python benchmarks/letter_streams.py SHARED_DATA
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.letter_streams import letter_study, order_gap
from surpriselab.workflows import score_rsvp_set, train_rsvp_predictor

FOLDS = 10


def main(data: Path) -> None:
    trials, sets = letter_study(data)
    trained = train_rsvp_predictor(trials, sets=sets).predictor
    print(trained.verdict, trained.surprise_verdict, sep="\n")
    folds, scores = pd.factorize(trials["subject"], sort=True)[0] % FOLDS, []
    for fold in range(FOLDS):
        predictor = train_rsvp_predictor(trials[folds != fold], sets=sets)
        left_out = set(trials["sequence"][folds == fold])
        parts = [one[[each.name in left_out for each in one]] for one in sets]
        scores += [score_rsvp_set(part, predictor=predictor) for part in parts if len(part)]
    trials = trials.merge(pd.concat(scores), on="sequence")
    resamples = [trials.sample(frac=1, replace=True, random_state=seed) for seed in range(100)]
    error = np.std([order_gap(each, each["hit_rate"]) for each in resamples])
    print(f"The predictor: {order_gap(trials, trials['hit_rate']):.1f} points (SE {error:.1f})")
    print(f"The paper's masking: {order_gap(trials, -trials['masking']):.1f} points")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
