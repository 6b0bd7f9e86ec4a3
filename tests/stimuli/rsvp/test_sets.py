"""A set as an object: its indexing, its data frame, and writing it."""

import json

import numpy as np
import pandas as pd
import pytest

from support.lab import write_set
from surpriselab.core import InputError
from surpriselab.modeling import load_stream, search_order
from surpriselab.stimuli import RsvpSequence, read_set


@pytest.fixture
def path(tmp_path):
    path = write_set(tmp_path / "in", 6)
    pd.read_csv(path, dtype=str).assign(Block=["007", "=1+1", "", "a", "b", "c"]).to_csv(path, index=False)
    return path


def names(sequences):
    return [each.name for each in sequences]


def test_indexing_gives_a_sequence_or_a_smaller_set_with_its_own_columns(path):
    whole = read_set(path)
    assert len(whole) == 6 and whole[-1] is whole["set5"] is whole[np.int64(5)]
    with_target = whole.to_frame()["target_position"].notna()
    for part in (whole[::2], whole[[0, 2, 4]], whole[["set0", "set2", "set4"]], whole[with_target]):
        assert names(part) == ["set0", "set2", "set4"] and part.path is None
        assert part.to_frame()["Block"].tolist() == ["007", "", "b"]
    with pytest.raises(InputError, match="has no sequence 'set9'"):
        whole["set9"]
    with pytest.raises(InputError, match="holds 0 sequences"):
        read_set(whole[:0])
    with pytest.raises(InputError, match="no sequences to write"):
        whole[:0].write(path.with_name("empty.csv"))
    with pytest.raises(InputError, match="picks a sequence twice"):
        whole[with_target.astype(int)]
    assert "set1" in whole and whole[1] in whole and "set9" not in whole


def test_a_mask_is_matched_by_its_index_and_a_missing_value_is_false(path):
    whole = read_set(path)
    frame = whole.to_frame().sort_values("sequence", ascending=False)
    for table in (frame, frame.set_index("sequence")):
        assert names(whole[table["target_position"] < 10]) == ["set0", "set2"]
    with pytest.raises(InputError, match="mask is not from a table of this set"):
        whole[2:][frame.head(4)["target_position"] < 10]


def test_a_set_survives_its_data_frame_and_another_folder(path, tmp_path, monkeypatch):
    whole = read_set(path)
    monkeypatch.chdir(tmp_path)
    moved = read_set(whole.to_frame().set_index("sequence")).write("deep/er/set.csv")
    for same in (moved, read_set(moved.path)):
        assert same.sequences == whole.sequences
        pd.testing.assert_frame_equal(same.to_frame(), whole.to_frame())
    assert "'=1+1" in moved.path.read_text() and str(tmp_path) not in moved.path.read_text()
    assert read_set(list(whole)).sequences == whole.sequences


def test_writing_keeps_a_sets_record_and_never_replaces_a_different_set(path, tmp_path):
    part = read_set(path)[:3].write(tmp_path / "part.csv")
    record = (tmp_path / "part.csv.json").read_text()
    assert json.loads(record)["settings"]["set"] == "set.csv"
    read_set(part.path).write(part.path)
    assert (tmp_path / "part.csv.json").read_text() == record
    with pytest.raises(InputError, match="holds a different set.*overwrite=True"):
        read_set(path)[3:].write(part.path)
    assert names(read_set(part.path)) == names(part)


def test_a_bad_data_frame_is_refused_with_its_own_row_label(path):
    frame = read_set(path).to_frame()[2:]
    frame.loc[4, "target_position"] = 0
    with pytest.raises(
        InputError, match="data frame, row 4: target_position is '0'; expected a whole number from 1"
    ):
        read_set(frame)
    with pytest.raises(InputError, match="data frame: no column 'sequence'"):
        read_set(frame.drop(columns="sequence"))


def test_a_position_from_1_never_passes_for_an_index_from_0(path):
    sequence, order = read_set(path)[0], range(20)
    stream, position = load_stream(sequence), sequence.target_position
    for slip in (
        lambda: sequence.pictures[position],
        lambda: stream.masking(order, position),
        lambda: stream.maps(order, position, position),
        lambda: stream.statistics(order, 0, position),
        lambda: search_order(sum, 20, position, 0),
        lambda: stream.statistics(order, 0, 19).sel(frame=position),
        lambda: stream.maps(order, 0, 19)["combined"][position, 0],
    ):
        with pytest.raises(InputError, match="counts from 0, but was given the position 6"):
            slip()
    for slip in (
        lambda: stream.masking(range(1, 21), 5),
        lambda: stream.masking(order, 20),
        lambda: stream.masking(order, position=0),
        lambda: search_order(sum, 20, 20, 0),
        lambda: RsvpSequence("a", sequence.pictures, 0, None, "a"),
    ):
        with pytest.raises(InputError, match="from [01]"):
            slip()
    assert stream.masking(order, position=position) == stream.masking(order, position - 1)
    assert (
        sequence.pictures[sequence.focus_index] == sequence.target
        and sequence.target.name == "picture_0_100.png"
    )


def test_a_streams_statistics_are_labelled(path):
    stream = load_stream(read_set(path)[0])
    statistics = stream.statistics(range(20), 4, 6)
    assert statistics.dims == ("frame", "feature", "statistic")
    expected = stream.maps(range(20), 4, 6)["red_green"].sel(frame=5).mean()
    assert statistics.sel(frame=5, feature="red_green", statistic="mean") == pytest.approx(expected)
    row = statistics.to_frame().query("frame == 5 and feature == 'red_green' and statistic == 'mean'")
    assert row["value"].item() == pytest.approx(expected)
