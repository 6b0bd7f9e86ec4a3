"""Other labs' files, through `gaze convert` and on through `gaze saccades`."""

import numpy as np
import pandas as pd
import pytest

from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core.errors import InputError
from surpriselab.workflows import convert_gaze, extract_saccades

SCREEN = (1920, 1080)
LANDINGS = [[480, 270], [1440, 270], [1440, 810], [700, 810], [960, 540]]


@pytest.fixture
def convert(shared_data, tmp_path):
    def converted(name, **options):
        return convert_gaze(shared_data / name, tmp_path / "gaze.csv", **options)

    return converted


def assert_lands_on_the_targets(path, **options):
    saccades = extract_saccades(path, **options).saccades
    np.testing.assert_allclose(saccades[["end_x_px", "end_y_px"]], LANDINGS, atol=8)


def test_a_pygaze_validity_of_0_is_lost(convert):
    result = convert("awkward_inputs/pygaze-tobii-lost/subject-1_TOBII_output.tsv")
    assert (result.recording.format, result.recording.screen_px) == ("PyGaze (Tobii)", SCREEN)
    assert result.eyes["lost_share"].tolist() == pytest.approx([1 / 6, 1 / 6])
    assert result.recording.messages.values.tolist() == [[0, "start_trial"]]
    assert_lands_on_the_targets(result.files[0], px_per_deg=37)


def test_a_gazepoint_fixations_export_gives_its_fixations(convert, tmp_path):
    result = convert("awkward_inputs/gazepoint-fixations/User 1_fixations.csv", screen_px=SCREEN)
    events = pd.read_csv(tmp_path / "gaze_events.csv")
    assert result.recording.samples.empty
    assert events["kind"].tolist() == ["fixation"] * 30
    assert events["onset_ms"].tolist() == list(range(0, 12000, 400))
    assert set(events["offset_ms"] - events["onset_ms"]) == {350}
    assert events.loc[1, ["x_px", "y_px"]].tolist() == [480, 270]
    with pytest.raises(InputError, match="holds only fixations"):
        extract_saccades(result.files[0], px_per_deg=37)


def test_eye2bids_events_are_on_the_trackers_clock_in_milliseconds(convert):
    path = convert("awkward_inputs/eye2bids-events/p01_recording-eye1_physio.tsv.gz").files[0]
    recording = read_gaze(path)
    assert recording.messages.values.tolist() == [[2_000_100, "picture on"]]
    assert recording.events[["kind", "eye", "onset_ms", "offset_ms"]].values.tolist() == [
        ["fixation", "left", 2_000_000, 2_000_500],
        ["saccade", "left", 2_000_500, 2_000_550],
    ]
    assert set(recording.samples["eye"]) == {"left"}
    assert_lands_on_the_targets(path)


@pytest.mark.parametrize("units", ["pix", "height"])
def test_iohub_gaze_is_counted_from_the_centre(convert, units):
    path = convert(f"awkward_inputs/iohub-centre-origin/{units}.csv", screen_px=SCREEN).files[0]
    sample = pd.read_csv(path).query("10733 < time_ms < 10734")
    np.testing.assert_allclose(sample[["x_px", "y_px"]], [[482.1, 267.8]] * 2, atol=0.05)
    assert_lands_on_the_targets(path, px_per_deg=37)


def test_gazepoints_invalid_pupils_are_left_out_of_the_average(convert, shared_data):
    name = "lab_files/gazepoint/User 1_all_gaze.csv"
    rows = pd.read_csv(shared_data / name)
    valid = pd.DataFrame({eye: rows[f"{eye}PMM"].where(rows[f"{eye}PMMV"] == 1) for eye in "LR"})
    assert valid.isna().any(axis=1).sum() > 50
    np.testing.assert_allclose(convert(name, screen_px=SCREEN).recording.samples["pupil"], valid.mean(axis=1))


def test_poor_recordings_are_read_as_they_are(shared_data):
    paths = sorted((shared_data / "noisy_gaze" / "ETdata").glob("infant*"))
    assert len(paths) == 60
    for number, path in enumerate(paths):
        samples = read_gaze(path, SCREEN if number % 2 else None).samples
        np.testing.assert_array_equal(samples["x_px"], pd.read_csv(path, sep="\t")["x"])
