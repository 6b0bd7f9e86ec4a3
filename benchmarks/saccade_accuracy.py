"""How well the saccade detector agrees with people's labels.

    python benchmarks/saccade_accuracy.py SHARED_DATA

The cross-validation fits the thresholds afresh for each fold of observers, from round starting values.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from surpriselab.analysis.gaze.detection import SaccadeSettings, detect_saccades

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.labelled_gaze import Labelled, confusion, kappa, labelled_recordings

LUND_PX_PER_DEG, NOISY_PX_PER_DEG = 31.5, 42.8
FOLDS = 4
UNFITTED = SaccadeSettings(6, 9, 20, 4.5, 10, 1.5, 5, 1, 0.02, 0.2, 1, 0.3, 40, 50, 30, 0.7)


def counts(recordings: list[Labelled], settings: SaccadeSettings) -> np.ndarray:
    """Return the pooled confusion counts on images and on video."""
    pooled = np.zeros((2, 4), int)
    for recording in recordings:
        saccades = detect_saccades(*recording.samples.to_numpy().T, LUND_PX_PER_DEG, settings)
        pooled[int(recording.kind == "video")] += confusion(recording, saccades)
    return pooled


def fit(recordings: list[Labelled]) -> SaccadeSettings:
    """Scale one threshold at a time for as long as the two kappas gain."""
    best, best_score = UNFITTED, sum(map(kappa, counts(recordings, UNFITTED)))
    for step in (1.5, 1.2):
        for name in best._fields:
            for factor in (step, 1 / step):
                start = best
                while True:
                    tried = best._replace(**{name: getattr(best, name) * factor})
                    score = sum(map(kappa, counts(recordings, tried)))
                    if score < best_score + 3e-4:
                        break
                    best, best_score = tried, score
                if best is not start:
                    break
    return best


def described(pooled: np.ndarray) -> str:
    return f"kappa {kappa(pooled[0]):.3f} on images, {kappa(pooled[1]):.3f} on video"


def resampled(recording: Labelled, rate_hz: int) -> np.ndarray:
    """Detect at another rate, and count agreement at the recording's own."""
    time_ms, x_px, y_px = recording.samples.to_numpy().T
    new_ms = np.arange(0, time_ms[-1], 1000 / rate_hz)
    gaze = [np.interp(new_ms, time_ms, np.where(x_px == 0, np.nan, axis)) for axis in (x_px, y_px)]
    return confusion(recording, detect_saccades(new_ms, *gaze, LUND_PX_PER_DEG))


def noisy_agreement(folder: Path, group: str) -> str:
    """Compare with the gaps between the fixations that most of twelve coders marked."""
    coders = [pd.read_csv(path, sep="\t") for path in (folder / "coderSettings").iterdir()]
    shifts = found = detected = inside = 0
    for path in sorted((folder / "ETdata").glob(f"{group}_*")):
        time_ms, x_px, y_px = pd.read_csv(path, sep="\t").to_numpy().T[:3]
        marks = [coder[coder["Trial"] == path.stem][["FixStart", "FixEnd"]].to_numpy().T for coder in coders]
        votes = [
            ((time_ms[:, None] >= start) & (time_ms[:, None] <= end)).any(axis=1) for start, end in marks
        ]
        fixating = np.mean(votes, axis=0) > 0.5
        spans = np.flatnonzero(np.diff(fixating, prepend=False, append=False)).reshape(-1, 2)
        places = [np.nanmedian([x_px[first:stop], y_px[first:stop]], axis=1) for first, stop in spans]
        onset_ms, offset_ms = detect_saccades(time_ms, x_px, y_px, NOISY_PX_PER_DEG).to_numpy().T[:2]
        for index, (left, arrived) in enumerate(zip(spans[:-1, 1] - 1, spans[1:, 0], strict=True)):
            far = np.hypot(*places[index + 1] - places[index]) > NOISY_PX_PER_DEG
            if far and time_ms[arrived] - time_ms[left] < 120 and np.isfinite(x_px[left:arrived]).all():
                shifts += 1
                found += ((onset_ms <= time_ms[arrived]) & (offset_ms >= time_ms[left])).any()
        detected += len(onset_ms)
        spans_ms = zip(onset_ms, offset_ms, strict=True)
        inside += sum(fixating[(time_ms >= onset) & (time_ms <= offset)].all() for onset, offset in spans_ms)
    return (
        f"{found} of {shifts} gaze shifts over 1 deg found; {inside} of {detected} saccades lie in a fixation"
    )


def main(shared_data: Path) -> None:
    recordings = labelled_recordings(shared_data)
    print("Defaults:", described(counts(recordings, SaccadeSettings())))
    print(
        "Defaults, recordings with two coders:",
        described(counts([each for each in recordings if len(each.in_saccade) == 2], SaccadeSettings())),
    )
    for rate_hz in (60, 120, 250, 1000, 2000):
        pooled = [
            sum(resampled(each, rate_hz) for each in recordings if each.kind == kind)
            for kind in ("img", "video")
        ]
        print(f"Resampled to {rate_hz} Hz:", described(np.array(pooled)))
    for group in ("adult", "infant"):
        print(f"Noisy 300 Hz, {group}s:", noisy_agreement(shared_data / "noisy_gaze", group), flush=True)
    observers = sorted({recording.observer for recording in recordings})
    pooled = np.zeros((2, 4), int)
    for fold in range(FOLDS):
        held_out = observers[fold::FOLDS]
        settings = fit([each for each in recordings if each.observer not in held_out])
        pooled += counts([each for each in recordings if each.observer in held_out], settings)
    print(f"Held-out observers ({len(observers)}, in {FOLDS} folds):", described(pooled))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
