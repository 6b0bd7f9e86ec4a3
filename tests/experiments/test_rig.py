from types import SimpleNamespace

import pytest

from support.fake_display import FakeDisplay, press_what_is_asked
from support.lab import new_study
from surpriselab.core.errors import InputError
from surpriselab.experiments import rig
from surpriselab.workflows import check_rig


def problems(study, display):
    return {f.topic: f.text for f in check_rig(study, display=display.opener) if f.level != "ok"}


@pytest.fixture
def study(tmp_path):
    return new_study(tmp_path)


@pytest.mark.parametrize("refresh_hz", [59.94, 60, 120, 240])
def test_a_good_rig_passes(study, refresh_hz):
    display = FakeDisplay(refresh_hz, jitter_ms=0.5, participant=press_what_is_asked)
    assert problems(study, display).keys() <= {"packages"}
    assert rig.measure_rig(display).refresh_hz == pytest.approx(refresh_hz, rel=1e-3)


@pytest.mark.parametrize(("refresh_hz", "cure"), [(75, "18.75"), (144, "20.57"), (165, "20.62")])
def test_a_rate_that_cannot_give_50_ms_fails_with_a_cure_that_works(refresh_hz, cure):
    measured = rig.measure_rig(FakeDisplay(refresh_hz))
    with pytest.raises(
        rig.RigError, match=f"not 50.0 ms. Set the display to a multiple of 20 Hz.*{cure[:4]}"
    ):
        measured.with_findings(rig.check_rsvp_rate(measured, 20)).require()
    assert rig.check_rsvp_rate(measured, float(cure)).level == "ok"


@pytest.mark.parametrize("draw_s", [0.0005, 1 / 240, 1 / 60])
def test_no_vsync_fails_even_where_drawing_takes_just_a_refresh(study, draw_s):
    display = FakeDisplay(vsync=False)
    display.draw_s = draw_s
    assert "no vertical sync" in problems(study, display)["vsync"]


def test_frequent_drops_fail(study):
    assert "unsteady" in problems(study, FakeDisplay(drops=lambda flip: flip % 10 == 0))["refresh"]


def test_changed_pixels_and_hidpi_are_named(study):
    display = FakeDisplay()
    display.read_back, display.pixel_ratio = lambda rectangle: display.drawn[-1].pixels[::-1], 2
    found = problems(study, display)
    assert "came back changed" in found["pixels"] and "scales by 2" in found["HiDPI"]


def test_a_key_that_arrives_under_another_name_is_reported(study):
    assert (
        "'y' did not arrive. These did: z"
        in problems(study, FakeDisplay(participant=lambda text: "z"))["keys"]
    )


def test_a_key_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(InputError, match="keys.yes is 'ja', which is no key. Valid: 1, 2, .* c, f"):
        problems(new_study(tmp_path, "[keys]\nyes = 'ja'"), FakeDisplay())


def test_a_full_disk_and_clashing_packages_are_named(study, monkeypatch):
    packages = [SimpleNamespace(name=name) for name in ("opencv_python", "opencv-python-headless")]
    monkeypatch.setattr(rig.importlib.metadata, "distributions", lambda: packages)
    monkeypatch.setattr(rig.shutil, "disk_usage", lambda folder: SimpleNamespace(free=5e6))
    found = problems(study, FakeDisplay())
    assert "Only 5 MB" in found["disk"] and "opencv-python and opencv-python-headless" in found["packages"]
