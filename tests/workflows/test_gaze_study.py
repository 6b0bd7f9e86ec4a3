import shutil
from fractions import Fraction

import numpy as np
import pytest

from surpriselab.analysis.readers.formats import read_gaze
from surpriselab.stimuli.video_writer import writing_video
from surpriselab.study.errors import InputError
from surpriselab.study.folder import create_study
from surpriselab.study.mtv_records import read_shown_clips
from surpriselab.study.sessions import SessionName
from surpriselab.workflows.gaze_saccades import extract_saccades
from surpriselab.workflows.gaze_study import wanted_sessions
from surpriselab.workflows.mtv_simulate import simulate_mtv_sessions


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = create_study(tmp_path_factory.mktemp("study"), width_cm=53, distance_cm=60).root
    (root / "clips").mkdir()
    scenes = np.random.default_rng(0).integers(0, 255, (2, 6, 8, 3), np.uint8).repeat(40, 1).repeat(40, 2)
    with writing_video(root / "clips" / "film.mp4", (320, 240), Fraction(10), crf=30) as write:
        for frame in range(40):
            write(scenes[frame // 20], frame)
    simulate_mtv_sessions(root / "clips", 2, study=root, saliency_share=0)
    return root


def test_each_saccade_has_its_frame_and_time_since_the_cut(study):
    result = extract_saccades(study, observer="sim02")
    saccades = result.saccades
    assert len(saccades) > 5 and set(saccades["observer"]) == {"sim02"} and result.simulated
    assert saccades["frame"].tolist() == (saccades["onset_ms"] // 100).tolist()
    np.testing.assert_allclose(saccades["since_cut_ms"], saccades["onset_ms"] % 2000)


def test_our_own_bids_files_read_back(study):
    recording = read_gaze(next(study.glob("sub-sim01/**/*_physio.tsv.gz")))
    shown = next(read_shown_clips(study))
    columns = ["time_ms", "x_px", "y_px"]
    np.testing.assert_allclose(recording.samples[columns], shown.viewing.samples[columns], atol=1e-3)
    assert recording.px_per_deg == pytest.approx((shown.px_per_deg,) * 2, abs=0.01)
    assert recording.simulated


def test_a_clip_that_is_gone_or_changed_is_named(study, tmp_path):
    result = extract_saccades(study, stimuli=tmp_path)
    assert result.saccades["since_cut_ms"].isna().all()
    assert result.notes == (
        "film.mp4 was not found, so since_cut_ms is empty. Give its folder with --stimuli.",
    )
    shutil.copy(study / "README", tmp_path / "film.mp4")
    with pytest.raises(InputError, match="not the video that was shown"):
        extract_saccades(study, stimuli=tmp_path)


@pytest.mark.parametrize(
    ("pilot", "simulated", "expected"),
    [(False, False, ["ann"]), (True, False, ["ann", "pilot"]), (False, True, ["ann", "sim"])],
)
def test_pilots_and_simulations_mix_with_people_only_when_asked(pilot, simulated, expected):
    names = [
        SessionName(subject=name, session="1", task="mtv", pilot=name == "pilot", simulated=name == "sim")
        for name in ("ann", "pilot", "sim")
    ]
    notes = []
    assert [name.subject for name in wanted_sessions(names, None, pilot, simulated, notes)] == expected
    assert len(notes) == 3 - len(expected)
