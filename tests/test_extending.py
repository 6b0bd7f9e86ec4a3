"""A new gaze model, file format, tracker or section of a report needs its own code, and one line in a list."""

import numpy as np
import pytest

from support.fake_display import FakeDisplay
from support.lab import new_study, write_clips, write_set
from support.scoring import FRAME_MS, moving_square, saccade_table, write_clip
from surpriselab import workflows
from surpriselab.analysis.readers import formats
from surpriselab.analysis.readers.gaze_file import GazeFormat
from surpriselab.analysis.readers.reading import tracker_reading
from surpriselab.analysis.readers.recording import Recording, sample_table
from surpriselab.analysis.reports.gaze import page as gaze_page
from surpriselab.analysis.reports.report import Section
from surpriselab.analysis.reports.rsvp import page as rsvp_page
from surpriselab.experiments.trackers import registry
from surpriselab.modeling.maps import gaze_models


@pytest.fixture
def extend():
    """Put an entry first in one of the lists, for one test."""
    extended = []

    def add(entries, entry):
        entries.insert(0, entry)
        extended.append(entries)

    yield add
    for entries in extended:
        del entries[0]


def redness(frames):
    for pixels, _ in frames:
        pixels = pixels[: len(pixels) // 16 * 16]
        red = pixels[..., 0].astype(np.float32) - pixels[..., 1]
        yield {"redness": red.reshape(1, len(red) // 16, 16, -1, 16).mean(axis=(2, 4)).clip(0)}


def test_a_new_gaze_model_and_a_new_section_reach_the_gaze_report(tmp_path, extend):
    extend(gaze_models.MODEL_GROUPS, gaze_models.frame_model("redness", redness))
    extend(
        gaze_page.SECTIONS, lambda inputs: Section("Mine", [f"{len(inputs.analyses.saccades)} were scored"])
    )
    frames, centres = moving_square(30)
    write_clip(tmp_path / "videos" / "a.mp4", frames)
    table = saccade_table(tmp_path / "gaze.csv", np.arange(5, 30, 5) * FRAME_MS + 20, *centres[5::5].T)
    report = workflows.report_mtv(table, tmp_path / "report.html", stimuli=tmp_path / "videos")
    assert report.scores.table.set_index("model")["auc"]["redness"] > 0.8
    assert "5 were scored" in report.path.read_text(encoding="utf-8")


def test_a_new_format_reaches_the_gaze_commands(tmp_path, extend):
    def read(file):
        time_ms, x_px, y_px = np.load(file.path)
        return tracker_reading(Recording("NumPy", sample_table([(time_ms, {"left": (x_px, y_px, np.nan)})])))

    extend(formats.FORMATS, GazeFormat(lambda file: file.head.startswith(b"\x93NUMPY"), read))
    time_ms = np.arange(0, 1000, 2.0)
    np.save(tmp_path / "gaze.npy", [time_ms, np.interp(time_ms, [500, 540], [300, 700]), np.full(500, 400)])
    assert workflows.convert_gaze(tmp_path / "gaze.npy").recording.format == "NumPy"
    assert len(workflows.extract_saccades(tmp_path / "gaze.npy", px_per_deg=40).saccades) == 1


def test_a_new_tracker_is_found_by_its_name(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.TRACKERS, "pointer", "mouse:MouseTracker")
    folder = new_study(tmp_path, "[mtv]\nvideo_width_px = 64")
    clips = write_clips(folder / "clips", ["a.mp4"])
    assert (
        workflows.run_mtv_session(
            clips, "01", "pointer", study=folder, display=FakeDisplay().opener
        ).n_remaining
        == 0
    )


def test_a_new_part_reaches_the_rsvp_reports_page_and_numbers(tmp_path, monkeypatch):
    def count(inputs):
        return Section("Counted", ["Some words."]), {"targets": len(inputs.target_trials)}

    monkeypatch.setitem(rsvp_page.PARTS, "counted", count)
    trials = workflows.simulate_rsvp_sessions(write_set(new_study(tmp_path)), 2, study=tmp_path)
    report = workflows.report_rsvp(trials, tmp_path / "report.html")
    assert report["counted"] == {"targets": 4} and "Some words." in report.path.read_text(encoding="utf-8")
