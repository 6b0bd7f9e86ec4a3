"""Test recognisability against people's hit rates by nested cross-validation, and time it.

    python benchmarks/recognisability.py SHARED_DATA [--write]

With `--write`, also fit the readout to all the photos, and store it in the package.
"""

import itertools
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from surpriselab.core.files import write_text
from surpriselab.core.results import FORMAT_VERSION
from surpriselab.modeling.recognition.download import DEFAULT_MODEL, load_network
from surpriselab.modeling.recognition.readout import (
    READOUT_KIND,
    READOUT_PATH,
    VIEWS_PX,
    Readout,
    picture_features,
)
from surpriselab.modeling.recognition.scores import score_pictures
from surpriselab.stimuli.pictures.reading import read_picture
from surpriselab.stimuli.rsvp.target_choice import LIKELY_ANIMAL

FOLDS = 20
PENALTIES = (1, 3)
LABEL_SHARES = (0, 0.5, 1)  # how much "looks like an animal at all" adds to the fit to people's ease
WEIGHT_UNIT = 1e-6
CREDIT = (
    "Fitted to the photos' labels and people's responses in OpenNeuro ds002680: Delorme, Poncet & "
    "Fabre-Thorpe (2018), Frontiers in Neuroscience 12:688."
)


def read_photos(folder: Path) -> pd.DataFrame:
    """Return the photos, and for targets `hit_rate` and `speed` (of responses, with a miss as zero)."""
    photos, trials = pd.read_csv(folder / "images.csv"), pd.read_csv(folder / "trials.csv")
    trials = trials[(trials["animal"] == 1) & ~(trials["rt_ms"] < 150)]  # quicker ones are guesses
    speed = (trials.groupby("observer")["rt_ms"].transform("median") / trials["rt_ms"]).fillna(0)
    photos["speed"] = photos["image"].map(speed.groupby(trials["image"]).mean())
    return photos.assign(hit_rate=photos["p_said_animal"].where(photos["animal"] == 1))


class Ridge:
    """Ridge regression on standardised features, which also predicts each photo with that one left out."""

    def __init__(self, features: np.ndarray, used: np.ndarray) -> None:
        self.mean = features.mean(axis=0)
        self.gain = used / (features.std(axis=0) + 1e-3) / np.sqrt(used.sum())
        self.scaled = (features - self.mean) * self.gain
        self.kernel = (self.scaled @ self.scaled.T).astype(float) + 1  # the 1 gives the intercept

    def fit(self, goal: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights with the intercept last, and the predictions; NaN goals are not used."""
        known = np.isfinite(goal)
        inverse = np.linalg.inv(self.kernel[np.ix_(known, known)] + penalty * np.eye(known.sum()))
        dual, left_out = inverse @ goal[known], goal.copy()
        left_out[known] -= dual / inverse.diagonal()
        weights = dual @ self.scaled[known] * self.gain
        return np.append(weights, dual.sum() - weights @ self.mean), left_out


def ease_goal(photos: pd.DataFrame, measure: str) -> np.ndarray:
    """Return standardised ranks; animals that an earlier study ranked easy or difficult get 1 and -1."""
    ranks = photos[measure].rank()
    ranked = photos["role"].map({"easy_target": 1, "difficult_target": -1})
    return ((ranks - ranks.mean()) / ranks.std()).fillna(ranked).to_numpy()


def fit(features: np.ndarray, photos: pd.DataFrame) -> tuple[Readout, str]:
    """Choose the views, the measure of ease, the penalty and the blend, by leaving one photo out at a time."""
    targets, labels = photos["hit_rate"].notna().to_numpy(), photos["animal"].to_numpy(float)
    view = np.arange(features.shape[1]) * len(VIEWS_PX) // features.shape[1]
    candidates = []
    for views in range(1, len(VIEWS_PX) + 1):
        ridge = Ridge(features, view < views)
        animal_weights, animal = ridge.fit(labels, 1)
        for measure, penalty, share in itertools.product(("hit_rate", "speed"), PENALTIES, LABEL_SHARES):
            weights, ease = ridge.fit(ease_goal(photos, measure), penalty)
            gain = share * ease[targets].std() / animal[targets].std()
            blend = (ease + gain * animal)[targets]
            weights += gain * animal_weights
            weights[-1] -= blend.mean()
            choice = f"{views} view(s), fitted to {measure}, penalty {penalty}, label share {share}"
            candidates.append(
                (spearmanr(blend, photos["hit_rate"][targets])[0], choice, weights / blend.std())
            )
    _, choice, ease_weights = max(candidates, key=lambda candidate: candidate[0])
    # The last feature, ImageNet's own log odds, knows far more animals than these photos hold.
    odds = LogisticRegression(alpha=0.01).fit(np.column_stack([animal, features[:, -1]]), labels)
    odds_weights = odds.coef_[0, 0] * animal_weights
    odds_weights[-2:] += odds.coef_[0, 1], odds.intercept_[0]
    both = np.column_stack([ease_weights, odds_weights])
    return Readout(both[:-1], both[-1]), choice


def cross_validate(features: np.ndarray, photos: pd.DataFrame) -> None:
    generator = np.random.default_rng(0)
    fold = (
        photos.sample(frac=1, random_state=generator).groupby("role").cumcount().sort_index().to_numpy()
        % FOLDS
    )
    scores = np.empty((len(photos), 2))
    for held_out in (fold == number for number in range(FOLDS)):
        scores[held_out] = fit(features[~held_out], photos[~held_out])[0].scores(features[held_out])
    targets = photos["hit_rate"].notna()
    pairs = np.column_stack([scores[targets, 0], photos["hit_rate"][targets]])
    low, high = np.percentile(
        [spearmanr(generator.choice(pairs, len(pairs)))[0] for _ in range(2000)], [2.5, 97.5]
    )
    print(
        f"Spearman with {len(pairs)} hit rates: {spearmanr(pairs)[0]:.3f} (95% interval {low:.2f} to {high:.2f})"
    )
    thirds = pd.Series(pairs[:, 1]).groupby(pd.qcut(pairs[:, 0], 3, ["hard", "medium", "easy"])).mean()
    print("Hit rate in each third:", thirds.round(3).to_dict())
    flagged = pd.Series(scores[:, 1] >= LIKELY_ANIMAL).groupby(photos["animal"]).mean()
    auc = roc_auc_score(photos["animal"], scores[:, 1])
    print(
        f"Seems to hold an animal: {flagged[1]:.1%} of animals, {flagged[0]:.1%} of the others; AUC {auc:.3f}"
    )


def write_readout(features: np.ndarray, photos: pd.DataFrame) -> None:
    readout, choice = fit(features, photos)
    record = {
        "kind": READOUT_KIND,
        "format_version": FORMAT_VERSION,
        "network": DEFAULT_MODEL,
        "credit": CREDIT,
    }
    record |= {
        "choice": choice,
        "intercepts": readout.intercepts.round(4).tolist(),
        "weight_unit": WEIGHT_UNIT,
    }
    record["weights"] = np.rint(readout.weights.T / WEIGHT_UNIT).astype(int).tolist()
    write_text(READOUT_PATH, json.dumps(record, separators=(",", ":")) + "\n")
    print("Wrote", READOUT_PATH, choice)


def time_scoring(paths: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SURPRISELAB_CACHE"] = folder
        for state in ("new", "cached"):
            wall_s, cpu_s = time.perf_counter(), time.process_time()
            score_pictures(paths)
            rate = 60 * len(paths) / (time.perf_counter() - wall_s)
            cpu_ms = 1000 * (time.process_time() - cpu_s) / len(paths)
            print(f"{len(paths)} {state} pictures: {rate:,.0f} a minute, {cpu_ms:.1f} ms of CPU each")


def main(folder: Path) -> None:
    photos, network = read_photos(folder), load_network()
    paths = [folder / path for path in photos["path"]]
    batches = (paths[start : start + 8] for start in range(0, len(paths), 8))
    features = np.vstack([picture_features(network, list(map(read_picture, batch))) for batch in batches])
    cross_validate(features, photos)
    if "--write" in sys.argv:
        write_readout(features, photos)
    time_scoring(paths)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "animal_photos")
