import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from surpriselab.core.errors import InputError
from surpriselab.stimuli.pictures.reading import read_picture
from surpriselab.workflows import make_rsvp_set, rsvp_make


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Make sets with a stand-in for the network, which reads its scores from a picture's red and green."""

    def score_pictures(paths, model):
        red, green, _ = np.array([read_picture(path)[0, 0] for path in paths], float).T
        return pd.DataFrame({"recognisability": red, "animal_probability": green / 100})

    monkeypatch.setattr(rsvp_make, "score_pictures", score_pictures)
    colours = {"animals": [(n, 99, 0) for n in range(60)], "others": [(0, 2 * n, 9) for n in range(27)]}
    for folder, group in colours.items():
        (tmp_path / folder).mkdir()
        for number, colour in enumerate(group):
            Image.new("RGB", (32, 32), colour).save(tmp_path / folder / f"{number}.png")

    def make_set(n, **options):
        folders = tmp_path / "animals", tmp_path / "others"
        return make_rsvp_set(*folders, n, tmp_path / "set.csv", size_px=(32, 32), **options)

    return make_set


def targets_of(made):
    shown = [each for each in made.sequences if each.target_position]
    scores = [int(read_picture(each.pictures[each.target_position - 1])[0, 0, 0]) for each in shown]
    return pd.Series(scores, [each.target_position for each in shown])


@pytest.mark.parametrize(("difficulty", "lowest"), [("hard", 0), ("medium", 20), ("easy", 40)])
def test_targets_are_chosen_by_difficulty(make, difficulty, lowest):
    made = make(40, difficulty=difficulty)
    assert sorted(targets_of(made)) == list(range(lowest, lowest + 20))
    assert "They are 20 of 60 photos, whose mean is +29.50." in made.notes
    assert len(pd.read_csv(made.practice_path)) == 10


def test_every_position_gets_a_target_from_each_band_of_difficulty(make):
    scores = targets_of(make(80, difficulty="balanced"))
    bands = (scores.rank() - 1) // 10
    assert bands.groupby(level=0).agg(sorted).tolist() == [[0, 1, 2, 3]] * 10
    assert scores.min() < 10 and scores.max() >= 50


def test_distractors_that_seem_to_hold_an_animal_are_named(make, tmp_path):
    made = make(20, check_distractors=True)
    assert made.notes[-3].startswith("2 of 27 distractors seem to hold an animal.")
    record = json.loads((tmp_path / "set.csv.json").read_text())
    assert list(record["doubtful_distractors"].items()) == [
        ("others/26.png", 0.52),
        ("others/25.png", 0.5),
    ]


@pytest.mark.parametrize(
    ("n", "difficulty", "message"),
    [(120, "hard", "none to choose from"), (20, "tricky", "one of balanced, easy, medium, hard")],
)
def test_an_impossible_choice_is_refused(make, tmp_path, n, difficulty, message):
    with pytest.raises(InputError, match=message):
        make(n, difficulty=difficulty)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["animals", "others"]
