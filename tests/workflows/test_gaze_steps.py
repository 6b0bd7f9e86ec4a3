"""From a gaze file through `gaze saccades` to the scores and the report."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from support.planted_gaze import PX_PER_DEG, planted_gaze
from surpriselab.analysis.gaze.whose import trials_of_file
from surpriselab.analysis.scoring.mtv_gaze import load_mtv_gaze
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.study import InputError
from surpriselab.study.inclusion import Inclusion
from surpriselab.workflows import convert_gaze, extract_saccades, report_mtv, score_gaze

TRIAL = {"observer": "p01", "stimulus": "film.mp4", "start_ms": 0, "end_ms": 10_000}
TRIAL |= {"left_px": -300, "top_px": -300, "width_px": 1600, "height_px": 1400}


def write_film(path, first_tick=0):
    scenes = np.random.default_rng(0).integers(0, 255, (2, 6, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    with writing_video(path, (64, 48), Fraction(10), crf=30) as write:
        for frame in range(100):
            write(scenes[frame // 50], first_tick + frame)


@pytest.fixture
def folder(tmp_path):
    write_film(tmp_path / "film.mp4")
    return tmp_path


def saccades_of(folder, samples=None, trials=(TRIAL,), name="p01.csv", **options):
    (planted_gaze(500, seconds=10)[0] if samples is None else samples).to_csv(folder / name, index=False)
    pd.DataFrame(trials).to_csv(folder / "trials.csv", index=False)
    options |= {"trials": folder / "trials.csv", "px_per_deg": PX_PER_DEG, "stimuli": folder}
    return extract_saccades(folder / name, folder / "saccades.csv", **options)


def reported(folder):
    report_mtv(folder / "saccades.csv", folder / "report.html", stimuli=folder, models=["none"])
    return pd.read_csv(folder / "report_files" / "saccades.csv", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("eye", ["best", "both"])
def test_saccades_that_the_second_eye_filled_in_are_scored_once(folder, eye):
    samples, truth = planted_gaze(500, seconds=10)
    left, right = samples.assign(eye="left"), samples.assign(eye="right")
    left.loc[left["time_ms"].between(truth["offset_ms"][3] + 100, truth["offset_ms"][9] + 100), "x_px"] = (
        np.nan
    )
    right.loc[right["time_ms"] > truth["offset_ms"][15] + 100, "x_px"] = np.nan
    saccades_of(folder, pd.concat([left, right]).sort_values("time_ms", kind="stable"), eye=eye)
    scores = score_gaze(folder / "saccades.csv", folder, models=["none"])
    assert scores.table["n"][0] == len(truth)
    assert scores.left_out["other_eye"] == (10 if eye == "both" else 0)


def test_the_trials_tables_own_columns_reach_the_report_unchanged(folder):
    own = {
        "trial": "017",
        "group": "patient",
        "condition": "Dim",
        "block": "B",
        "Dose (mg)": "-0.50",
        "eye": "blue",
    }
    saccades_of(folder, trials=[TRIAL | own])
    table = pd.read_csv(folder / "saccades.csv", dtype=str)
    expected = own | {"trial_eye": "blue", "eye": "unknown"}
    assert table[list(expected)].drop_duplicates().to_dict("records") == [expected]
    assert reported(folder)[list(expected)].drop_duplicates().to_dict("records") == [expected]


def test_columns_of_the_samples_that_are_not_read_are_named(folder):
    found = saccades_of(folder, planted_gaze(500, seconds=10)[0].assign(Head=1.5))
    assert found.notes[0].startswith("Not read: the columns 'Head'.")


def test_showings_with_one_trial_number_stay_apart_and_saccades_outside_them_are_counted(folder):
    trials = [TRIAL | {"trial": 1, "start_ms": start_ms, "end_ms": start_ms + 3000} for start_ms in (0, 5000)]
    found = saccades_of(folder, trials=trials)
    n_outside = len(planted_gaze(500, seconds=10)[1]) - len(found.saccades)
    assert found.notes == (f"Left out {n_outside} saccade(s) of p01.csv: they began outside every trial.",)
    assert reported(folder)["viewing"].nunique() == 2


def test_trials_that_overlap_or_miss_the_gaze_get_a_note(folder):
    found = saccades_of(
        folder, trials=[TRIAL | {"left_px": -2000, "start_ms": start_ms} for start_ms in (0, 9000)]
    )
    n_twice = (found.saccades["trial"] == 2).sum()
    assert (
        found.notes[0]
        == f"Trials of p01.csv overlap, so {n_twice} saccade(s) are listed under more than one."
    )
    assert found.notes[1].startswith("100% of the saccades land off their stimulus")


def test_a_table_that_was_joined_twice_scores_as_it_does_once(folder):
    n_saccades = len(saccades_of(folder).saccades)
    pd.concat([pd.read_csv(folder / "saccades.csv")] * 2).to_csv(folder / "twice.csv", index=False)
    once, twice = (
        score_gaze(folder / name, folder, models=["none"]) for name in ("saccades.csv", "twice.csv")
    )
    assert twice.table.equals(once.table) and twice.left_out["repeated"] == n_saccades


def test_a_file_is_never_labelled_as_somebody_else(folder):
    with pytest.raises(InputError, match="has no trials of p02, only of p01.*observer='p01'"):
        saccades_of(folder, name="p02.csv")
    assert set(saccades_of(folder, name="p02.csv", observer="p01").saccades["observer"]) == {"p01"}
    convert_gaze(folder / "p02.csv", folder / "samples.csv")
    with pytest.raises(InputError, match="has no trials of p02"):
        extract_saccades(folder / "samples.csv", trials=folder / "trials.csv", px_per_deg=PX_PER_DEG)
    with pytest.raises(InputError, match="none of its observers is in"):
        saccades_of(folder, planted_gaze(500, seconds=10)[0].assign(observer="p02"))


@pytest.mark.parametrize(
    ("name", "observers", "whose"),
    [
        ("P01_run_2", "p01 p02", "p01"),
        ("sub-02_task-film_physio", "01 02", "02"),
        ("subject2", "p01 p02", "p02"),
        ("2", "1 2", "2"),
        ("ctl1", "pat1 ctl01", "ctl01"),
        ("anna-session2", "anna bob", "anna"),
        ("mono500", "p01", "p01"),
        ("2024-05-01_recording", "1", "1"),
        ("samples", "anna", "anna"),
        ("p10", "p1", None),
        ("s03", "p01 p02", None),
        ("pat2", "pat1 ctl2", None),
        ("02", "01", None),
    ],
)
def test_whose_a_file_is(name, observers, whose):
    trials = pd.DataFrame({"observer": observers.split(), "start_ms": 0, "end_ms": 1})
    if whose is None:
        with pytest.raises(InputError, match=f"has no trials of {name}"):
            trials_of_file(trials, [name], "trials.csv", [])
    else:
        assert trials_of_file(trials, [name], "trials.csv", [])["observer"].tolist() == [whose]


def test_time_since_a_cut_is_the_same_in_the_table_and_the_report(folder):
    found = saccades_of(folder).saccades
    expected = (found["onset_ms"] - 5000).where(found["onset_ms"] > 5000)
    np.testing.assert_allclose(found["since_cut_ms"], expected)
    np.testing.assert_allclose(pd.to_numeric(reported(folder)["since_cut_ms"]), expected, atol=0.002)


def test_no_eye_is_shown_or_compared_while_it_was_lost(folder):
    samples = planted_gaze(500, seconds=10)[0]
    samples.loc[samples["time_ms"].between(3000, 6000), "x_px"] = np.nan
    saccades_of(folder, samples)
    fixations = load_mtv_gaze(folder / "saccades.csv", folder, inclusion=Inclusion()).data.landings.fixations
    assert not ((fixations["end_ms"] > 3000) & (fixations["start_ms"] < 6000)).any()
    assert (fixations["end_ms"] - fixations["start_ms"]).sum() > 5800


def test_groups_conditions_and_observers_have_one_spelling(folder):
    table = saccades_of(folder).saccades
    spellings = [("Zoë", "patient", "dim"), ("zoe\u0308", "Patient", "DIM"), ("bob", "PATIENT ", "Dim")]
    parts = [table.assign(observer=a, group=b, condition=c, trial=n) for n, (a, b, c) in enumerate(spellings)]
    pd.concat(parts).to_csv(folder / "saccades.csv", index=False)
    assert reported(folder)[["observer", "group", "condition"]].nunique().tolist() == [2, 1, 1]


@pytest.mark.parametrize(("rate_hz", "noted"), [(24, True), (60, False)])
def test_a_rate_below_those_validated_gets_a_note(folder, rate_hz, noted):
    notes = " ".join(saccades_of(folder, planted_gaze(rate_hz, seconds=10)[0]).notes)
    assert ("as few as 24 samples a second. The detector is validated only down to 60 Hz" in notes) == noted


def test_a_video_that_does_not_start_at_zero_gets_a_note(folder):
    write_film(folder / "film.mp4", first_tick=23)
    for notes in (
        saccades_of(folder).notes,
        score_gaze(folder / "saccades.csv", folder, models=["none"]).notes,
    ):
        assert (
            notes[0].startswith("The first frame of film.mp4 is stamped 2.3 s")
            and "subtract 2300 ms" in notes[0]
        )
