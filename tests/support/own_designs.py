"""Sets with designs of a lab's own, participants who answer their questions, and simulated blinks."""

import itertools

import numpy as np
import pandas as pd
from PIL import Image

from support.fake_display import FakeDisplay
from surpriselab.analysis.rsvp.blink import blink_test, with_first_target
from surpriselab.analysis.rsvp.breakdowns import rate_effect
from surpriselab.workflows import make_rsvp_set

CATEGORIES = ("bird", "cat", "fish")


def write_photos(folder, n_targets=60, n_distractors=120):
    """Write blotchy pictures that differ in contrast. The targets are in a subfolder for each category."""
    rng = np.random.default_rng(0)
    targets = [f"animals/{CATEGORIES[number % 3]}/a{number}.png" for number in range(n_targets)]
    for name in [*targets, *(f"others/o{number}.png" for number in range(n_distractors))]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        blotches = 128 + rng.uniform(0.2, 1) * rng.uniform(-127, 127, (6, 8, 3))
        Image.fromarray(blotches.astype(np.uint8)).resize((64, 48)).save(folder / name)
    return folder / "animals", folder / "others"


def own_set(photos, folder, n=12, **design):
    return make_rsvp_set(*photos, n, folder / "set.csv", size_px=(64, 48), **{"length": 8} | design)


def pressing(keys, texts=None, **options):
    """A display whose participant answers with these keys and then presses Escape. `texts` collects what they read."""
    keys = iter(keys)

    def participant(text):
        if texts is not None and texts[-1:] != [text]:
            texts.append(text)
        return next(keys, "escape") if "?" in text and "Press" not in text else "space"

    return FakeDisplay(participant=participant, **options)


def blink_trials(rng, *, observers=12, targets=128, blink=0.0, rate=0.0, personal=0.0):
    """Return usable trials with two targets, at lags 1, 2, 3 and 8 and at 67 and 100 ms a picture.

    `blink` is what T2 loses in d' from 150 to 400 ms, and `rate` what both gain at the slower rate. `personal` is
    how much each of those varies between observers. A target has one lag and one rate for everybody, as in a set.
    """
    subject, source = np.indices((observers, targets)).reshape(2, -1)
    lag, picture_ms = np.array(list(itertools.product((1, 2, 3, 8), (200 / 3, 100))))[source % 8].T
    own_blink, own_rate = rng.normal([[blink], [rate]], personal, (2, observers))[:, subject]
    signal = 0.6 + rng.normal(0, 0.3, observers)[subject] + own_rate * (picture_ms == 100)
    first, second = signal + rng.normal(0, 1.2, (2, targets))[:, source] + rng.normal(size=(2, len(subject)))
    is_blinked = (first > 0) & (lag * picture_ms > 150) & (lag * picture_ms < 400)
    columns = {"subject": subject, "sequence": source, "source": source, "lag": lag, "picture_ms": picture_ms}
    return pd.DataFrame(columns).assign(
        blank_ms=0.0,
        condition="original",
        exposure=0,
        visit=0,
        target_present=True,
        second_target_present=True,
        response=first > 0,
        second_response=second - own_blink * is_blinked > 0,
    )


def count_findings(rng, studies, **world):
    """Count the studies that report a blink, and those that report an effect of rate."""
    drawn = (blink_trials(rng, **world) for _ in range(studies))
    found = [
        (blink_test(with_first_target(each))["effect_found"], rate_effect(each)["effect_found"])
        for each in drawn
    ]
    return tuple(map(sum, zip(*found, strict=True)))
