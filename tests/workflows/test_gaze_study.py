import shutil
from fractions import Fraction

import numpy as np
import pytest

from surpriselab.analysis.readers.read import read_gaze
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.study.folder import create_study
from surpriselab.study.mtv.records import read_shown_clips
from surpriselab.workflows import extract_saccades, simulate_mtv_sessions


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
    after_cut_ms = saccades["onset_ms"] - 2000
    np.testing.assert_allclose(saccades["since_cut_ms"], after_cut_ms.where(after_cut_ms > 0))


def test_our_own_bids_files_read_back(study):
    recording = read_gaze(next(study.glob("sub-sim01/**/*_physio.tsv.gz")))
    shown = next(read_shown_clips(study))
    columns = ["time_ms", "x_px", "y_px"]
    np.testing.assert_allclose(recording.samples[columns], shown.viewing.samples[columns], atol=1e-3)
    assert recording.px_per_deg == pytest.approx((shown.px_per_deg,) * 2, abs=0.01)
    assert recording.simulated


def test_a_clip_is_found_by_its_content_and_named_if_it_is_gone_or_changed(study, tmp_path):
    study = shutil.copytree(study, tmp_path / "study")
    moved = shutil.move(study / "clips", tmp_path / "moved")
    (study / "clips").mkdir()
    shutil.copy(study / "README", study / "clips" / "film.mp4")
    result = extract_saccades(study)
    assert result.saccades["since_cut_ms"].isna().all()
    assert result.notes == (
        "film.mp4 is not found, or has changed, so since_cut_ms is empty. Give its folder with `stimuli`.",
    )
    assert extract_saccades(study, stimuli=moved).notes == ()
