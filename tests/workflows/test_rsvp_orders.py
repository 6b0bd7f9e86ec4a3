"""What `rsvp reorder` seeks, what it holds, and what it owns up to."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from support.near_target import near_target
from support.tutorial import run_command
from surpriselab.core import InputError
from surpriselab.modeling import load_stream
from surpriselab.stimuli import read_set
from surpriselab.stimuli.demo.photos import write_demo_photos
from surpriselab.workflows import make_rsvp_set, reorder_rsvp_set, score_rsvp_set

SIDES = ["forward_masking", "backward_masking"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    return make_rsvp_set(*write_demo_photos(folder, 35, 90), 60, folder / "set.csv", size_px=(128, 96))


def shortened(sequence, length, position):
    pictures = [each for each in sequence.pictures if each != sequence.pictures[sequence.focus_index]][
        : length - 1
    ]
    pictures.insert(position - 1, sequence.pictures[sequence.focus_index])
    return replace(sequence, pictures=tuple(pictures), target_position=position, decoy_position=None)


@pytest.mark.parametrize(("goal", "sign"), [("easy", -1), ("hard", 1)])
def test_the_order_is_the_most_extreme_w_or_m_or_else_the_most_extreme_of_all(made, goal, sign):
    sequences = [shortened(sequence, 6, 4) for sequence in made[:30]]
    outcomes, kinds = reorder_rsvp_set(sequences, to=goal).outcomes, set()
    for sequence, outcome in zip(sequences, outcomes.itertuples(), strict=True):
        stream, others = load_stream(sequence), itertools.permutations([0, 1, 2, 4, 5])
        sides = sign * np.array([stream.sides((*order[:3], 3, *order[3:]), 3) for order in others])
        masking, has_shape = sides.mean(axis=1), (sides > 0).all(axis=1)
        assert outcome.out_of_reach == (not has_shape.any())
        assert sign * outcome.masking_after == pytest.approx(
            masking[has_shape if has_shape.any() else ...].max()
        )
        kinds.add((has_shape.any(), has_shape[masking.argmax()]))
    assert kinds == {(False, False), (True, False), (True, True)}


def test_a_level_of_masking_is_met_on_both_sides_or_marked_out_of_reach(made):
    before = score_rsvp_set(made[:12])
    level = before["masking"].median()
    equated = reorder_rsvp_set(made[:12], masking=level)
    after = score_rsvp_set(equated)
    is_met = ((after[SIDES] - level).abs() <= 0.001).all(axis=1) & (
        (after["masking"] - level).abs() <= 0.0005
    )
    assert is_met.tolist() == (~equated.outcomes["out_of_reach"]).tolist() and is_met.sum() >= 6
    assert (after[SIDES].std() < 0.2 * before[SIDES].std()).all()
    assert reorder_rsvp_set(made[:2], masking=5).outcomes["out_of_reach"].all()


@pytest.mark.parametrize(
    ("side", "other", "held_lag"), [("forward", "backward", 1), ("backward", "forward", -1)]
)
@pytest.mark.parametrize(("goal", "sign"), [("easy", -1), ("hard", 1)])
def test_one_side_changes_and_the_other_keeps_its_picture_and_its_masking(
    made, side, other, held_lag, goal, sign
):
    reordered = reorder_rsvp_set(made[:6], to=goal, side=side)
    before, after = (score_rsvp_set(each) for each in (made[:6], reordered))
    change = after[SIDES] - before[SIDES]
    assert (
        change[f"{other}_masking"].abs().max() <= 0.001 and (sign * change[f"{side}_masking"]).mean() > 0.02
    )
    assert reordered.outcomes["out_of_reach"].equals(sign * after[f"{side}_masking"] <= 0)
    for old, new in zip(made, reordered, strict=False):
        assert new.pictures[new.focus_index + held_lag] == old.pictures[old.focus_index + held_lag]
        assert new.condition == f"made_{goal}_{side}"


def test_the_audit_is_printed_and_stored_and_shows_what_hard_orders_do_to_contrast(made, tmp_path):
    printed = run_command("rsvp", "reorder", made.path, "--to", "hard", "-o", tmp_path / "hard.csv")
    audit = json.loads((tmp_path / "hard.csv.json").read_text())["audit"]
    table = pd.DataFrame(audit["table"]).set_index("property")
    for name, measure in (("contrast", np.std), ("luminance", np.mean)):
        for column, sequences in (("before_sd", made), ("after_sd", read_set(tmp_path / "hard.csv"))):
            assert table.loc[name, column].tolist() == pytest.approx(
                near_target(sequences, measure), abs=0.01
            )
    assert audit["place_found_before"] < 0.25 and audit["place_found_after"] > 0.5
    assert (
        f"the target's place can be guessed in {audit['place_found_after']:.0%} of the new orders" in printed
    )
    assert "differ from random ones in contrast" in printed


def test_matching_balances_the_sequences_with_a_target_and_those_without(made, tmp_path):
    printed = run_command(
        "rsvp",
        "reorder",
        made.path,
        "--to",
        "hard",
        "--match",
        "Luminance, contrast",
        "-o",
        tmp_path / "hard.csv",
    )
    matched = read_set(tmp_path / "hard.csv")
    for has_target, measure in itertools.product((True, False), (np.std, np.mean)):
        assert (
            np.abs(near_target([each for each in matched if bool(each.target) == has_target], measure)).max()
            < 0.25
        )
    scores = score_rsvp_set(matched)
    assert scores["out_of_reach"].tolist() == (scores[SIDES] <= 0).any(axis=1).tolist()
    assert scores["out_of_reach"].mean() < 0.3 and "differ from random" not in printed
    assert matched[0].condition == "made_hard_same_contrast_same_luminance"


def test_an_objective_of_ones_own_reorders_a_whole_set_and_is_never_served_from_the_cache(made):
    for sign in (1, -1):

        def last_luminance(sequence, stream, order, sign=sign):
            return sign * stream.appearance.sel(property="luminance")[order[-1]]

        reordered = reorder_rsvp_set(made[:3], objective=last_luminance, condition="ending")
        for sequence in reordered:
            luminance = np.delete(
                load_stream(sequence).appearance.sel(property="luminance"), sequence.focus_index
            )
            assert (sign * luminance).argmax() == 18 and sequence.condition == "ending"


@pytest.mark.parametrize("position", [1, 3])
def test_a_target_at_either_end_of_three_pictures_can_be_reordered_and_audited(made, position):
    sequences = [shortened(sequence, 3, position) for sequence in made[:20]]
    for options in ({"match": "contrast"}, {"side": "forward"}, {"side": "backward"}):
        audit = reorder_rsvp_set(sequences, to="hard", **options).audit
        assert set(audit.table["place"]) == (
            {"flanker after"} if position == 1 else {"earlier pictures", "flanker before"}
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "hard", "match": "colour"}, "`match` takes contrast, luminance or both; not 'colour'"),
        ({"to": "hard", "side": "left"}, "`side` must be forward or backward, not 'left'"),
        ({"objective": max, "side": "forward"}, "`side` goes with `to` or `masking`"),
        ({"objective": max, "match": "contrast"}, "cannot weigh an objective of your own"),
        (
            {"objective": lambda *_: np.nan},
            "must return a finite number, but gave nan for sequence 'set_0001'",
        ),
        ({"to": "hard", "condition": "Original"}, "a `condition` other than 'Original'"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(made, options, message):
    with pytest.raises(InputError, match=message):
        reorder_rsvp_set(made[:1], **options)


def test_most_photo_sequences_get_a_true_m_at_matched_contrast(shared_data, tmp_path):
    photos = shared_data / "animal_photos"
    made = make_rsvp_set(
        photos / "animal", photos / "no_animal", 40, tmp_path / "set.csv", size_px=(128, 192)
    )
    matched = reorder_rsvp_set(made, to="hard", match="contrast")
    assert (score_rsvp_set(matched)[SIDES] > 0).all(axis=1).mean() >= 0.85
    assert np.abs(near_target(matched, np.std)).max() < 0.25
