"""From folders of photos to scored and reordered sets."""

import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from surpriselab.core import cache
from surpriselab.stimuli import read_set
from surpriselab.stimuli.demo.photos import write_demo_photos
from surpriselab.stimuli.rsvp.design import Deck
from surpriselab.study import InputError
from surpriselab.workflows import make_rsvp_set, reorder_rsvp_set, score_rsvp_set, show_rsvp_sets

SIZE_PX = (128, 96)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_demo_photos(tmp_path_factory.mktemp("photos"), 23, 60)


@pytest.fixture(scope="module")
def made(photos, tmp_path_factory):
    return make_rsvp_set(*photos, 40, tmp_path_factory.mktemp("made") / "set.csv", size_px=SIZE_PX)


@pytest.fixture
def small(made, tmp_path):
    """The first six sequences, moved to another folder."""
    shutil.copytree(made.picture_folder, tmp_path / made.picture_folder.name)
    pd.read_csv(made.path, dtype=str).head(6).to_csv(tmp_path / "small.csv", index=False)
    return tmp_path / "small.csv"


def at_focus(sequence):
    return sequence.pictures[sequence.focus_position - 1]


def test_the_design_is_balanced_and_novelty_gives_no_clue(made):
    sequences = read_set(made.path).sequences
    twice_each = dict.fromkeys(range(6, 16), 2)
    assert Counter(one.target_position for one in sequences) == {None: 20, **twice_each}
    assert Counter(one.decoy_position for one in sequences) == {None: 20, **twice_each}
    assert all(len(set(one.pictures)) == 20 for one in sequences)
    assert all(at_focus(one).name.startswith("chelsea") == bool(one.target_position) for one in sequences)
    uses = Counter(picture for one in sequences for picture in one.pictures)
    assert [uses.pop(at_focus(one)) for one in sequences] == [1] * 40
    assert set(uses.values()) == {19}
    assert "40 distractors are shown 19 times each" in made.notes[0]


def test_practice_shares_no_target_or_decoy(made):
    practice = read_set(made.practice_path).sequences
    assert sum(bool(one.target_position) for one in practice) == 3
    assert not {picture for one in practice for picture in one.pictures} & set(map(at_focus, made.sequences))


@given(st.integers(20, 70), st.lists(st.sampled_from([19, 20]), min_size=1, max_size=30))
def test_a_deck_deals_evenly_and_never_twice_in_a_hand(size, counts):
    deck, uses = Deck(range(size), np.random.default_rng(0)), Counter(dict.fromkeys(range(size), 0))
    for count in counts:
        hand = deck.deal(count)
        uses.update(hand)
        assert len(set(hand)) == count
        assert max(uses.values()) - min(uses.values()) <= 1


def test_a_seed_gives_one_set_and_another_set_never_replaces_it(photos, made):
    before = made.path.read_bytes()
    make_rsvp_set(*photos, 40, made.path, size_px=SIZE_PX, workers=1)
    with pytest.raises(InputError, match="holds a different set"):
        make_rsvp_set(*photos, 40, made.path, size_px=SIZE_PX, seed=1)
    assert made.path.read_bytes() == before


def test_duplicates_and_damaged_photos_are_left_out_and_named(photos, tmp_path):
    animals, others = (shutil.copytree(folder, tmp_path / folder.name) for folder in photos)
    shutil.copy(animals / "chelsea_000.jpg", others / "a cat, =misfiled é.jpg")
    Image.open(others / "brick_001.jpg").save(others / "resaved.png")
    (others / "broken.jpg").write_bytes(b"\xff\xd8 nothing")
    notes = " ".join(make_rsvp_set(animals, others, 4, tmp_path / "set.csv", size_px=(384, 256)).notes)
    assert "Left out 2 duplicate(s)" in notes
    assert "misfiled" in notes
    assert "Left out 1 unreadable file(s)" in notes


def test_an_upright_pool_gives_upright_pictures(photos, tmp_path):
    for folder in photos:
        (tmp_path / folder.name).mkdir()
        for path in sorted(folder.iterdir())[:22]:
            Image.open(path).resize((40, 70)).save(tmp_path / folder.name / path.name)
    result = make_rsvp_set(tmp_path / "animals", tmp_path / "others", 2, tmp_path / "set.csv")
    assert Image.open(result.sequences[0].pictures[0]).size == (256, 384)


def test_too_few_photos_get_one_line_and_leave_nothing(cli, photos, tmp_path):
    arguments = "--targets", photos[0], "--distractors", photos[1], "-n", 100, "-o", tmp_path / "set.csv"
    result = cli("rsvp", "make", *arguments, check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "23 usable targets, but 50 are needed. Add photos, or ask for at most 46" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("goal", "sign"), [("easy", -1), ("hard", 1)])
def test_reordering_keeps_the_pictures_and_reports_what_a_fresh_score_finds(small, goal, sign):
    output = small.parent / "elsewhere" / "new.csv"
    reorder_rsvp_set(small, output, to=goal)
    table = pd.read_csv(output)
    np.testing.assert_allclose(table["masking_before"], score_rsvp_set(small)["masking"], atol=1e-12)
    np.testing.assert_allclose(table["masking_after"], score_rsvp_set(output)["masking"], atol=1e-12)
    assert (sign * (table["masking_after"] - table["masking_before"]) > 0).all()
    sides = score_rsvp_set(output)[["forward_masking", "backward_masking"]]
    np.testing.assert_allclose(table["masking_after"], sides.mean(axis=1), atol=1e-12)
    assert (table["out_of_reach"] == (sign * sides <= 0).any(axis=1)).all()
    for old, new in zip(read_set(small).sequences, read_set(output).sequences, strict=True):
        assert (new.source, new.condition) == (old.name, f"made_{goal}")
        assert (new.target_position, new.decoy_position) == (old.target_position, old.decoy_position)
        assert sorted(new.pictures) == sorted(old.pictures)
        assert at_focus(new) == at_focus(old)
        assert new.name != old.name


def test_an_interrupted_run_resumes_with_the_same_result(small, monkeypatch, tmp_path):
    whole = reorder_rsvp_set(small, tmp_path / "whole.csv", to="hard", workers=2)
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / "cache"))
    store, stored = cache.store, []

    def interrupting(key, arrays):
        if "orders" in arrays and len(stored) == 4:
            raise KeyboardInterrupt
        stored.extend([key] * ("orders" in arrays))
        store(key, arrays)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cache, "store", interrupting)
        reorder_rsvp_set(small, tmp_path / "resumed.csv", to="hard")
    assert not (tmp_path / "resumed.csv").exists()
    resumed = reorder_rsvp_set(small, tmp_path / "resumed.csv", to="hard", workers=1)
    assert resumed.n_resumed == 4
    assert resumed.sequences == whole.sequences


def test_a_changed_picture_is_scored_again(small):
    before = score_rsvp_set(small)["masking"][0]
    Image.new("RGB", SIZE_PX).save(at_focus(read_set(small).sequences[0]))
    assert score_rsvp_set(small)["masking"][0] != before


def test_a_set_from_elsewhere_gets_decoys_and_keeps_its_own_columns(small):
    table = pd.read_csv(small).drop(columns=["decoy_position", "source_sequence", "condition"])
    table.assign(**{"My note": "007"}).to_csv(small, index=False)
    assert score_rsvp_set(small)["masking"].isna().tolist() == table["target_position"].isna().tolist()
    reorder_rsvp_set(small, small.with_name("new.csv"), masking=0)
    new = pd.read_csv(small.with_name("new.csv"), dtype={"My note": str})
    assert set(new["decoy_position"].dropna()) <= set(table["target_position"])
    assert (new["decoy_position"].notna() == table["target_position"].isna()).all()
    assert set(new["My note"]) == {"007"}


def test_a_set_saved_by_excel_abroad_is_the_same_set(small):
    table = pd.read_csv(small).replace("/", r"\\", regex=True).rename(columns=str.upper)
    text = "Expérience 1\r\n\r\n" + table.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    small.with_name("excel.csv").write_bytes(text.encode("cp1252"))
    table.to_excel(small.with_name("book.xlsx"), index=False)
    for name in ("excel.csv", "book.xlsx"):
        assert read_set(small.with_name(name)).sequences == read_set(small).sequences


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("target_position", "21", "row 3: target_position is '21'; expected a whole number from 1 to 20"),
        ("target_position", "0", "row 3: target_position is '0'"),
        ("target_position", "6.5", "row 3: target_position is '6.5'"),
        ("image_07", "gone.png", "row 3: image_07 is 'gone.png'; expected a picture that exists"),
        ("image_07", "", "row 3: image_07 is empty"),
        ("image_07", "small.csv", r"small\.csv: damaged, or not a picture"),
        ("image_07", "odd.png", r"odd\.png: is 64x64 px, but sequence 'set_0002' starts with 128x96"),
        ("sequence", "set_0001", "row 3: sequence is 'set_0001'; expected a name that no other row has"),
    ],
)
def test_a_faulty_set_is_refused_at_the_fault(small, column, value, message):
    Image.new("RGB", (64, 64)).save(small.with_name("odd.png"))
    table = pd.read_csv(small, dtype=str)
    table.loc[1, column] = value
    table.to_csv(small, index=False)
    with pytest.raises(InputError, match=message):
        score_rsvp_set(small, small.with_name("scores.csv"))
    assert not small.with_name("scores.csv").exists()


def test_no_command_writes_over_its_set(small):
    before = small.read_bytes()
    with pytest.raises(InputError, match="is not an earlier RSVP scores result"):
        score_rsvp_set(small, small)
    with pytest.raises(InputError, match="this is the set being reordered"):
        reorder_rsvp_set(small, small, to="easy", overwrite=True)
    assert small.read_bytes() == before


def test_the_picture_of_a_sequence_sets_it_beside_its_easy_and_hard_orderings(small):
    figure = show_rsvp_sets([small], small.with_name("one.png"), sequence="set_0002")
    titles = [axes.get_title("left").split(":")[0] for axes in figure.axes[:3]]
    assert titles == ["original", "made_easy", "made_hard"]
    assert Image.open(small.with_name("one.png")).width > 1000


def test_slips_in_making_a_set_name_their_cause(photos, made):
    with pytest.raises(InputError, match="given as both `targets` and `distractors`"):
        make_rsvp_set(photos[0], photos[0], 4, made.path.with_name("other.csv"))
    with pytest.raises(InputError, match="set.csv: holds a different set"):
        make_rsvp_set(*photos, 4, made.path, size_px=SIZE_PX)
