import numpy as np
import pytest

from surpriselab.core.errors import InputError
from surpriselab.study.folder import create_study, open_study
from surpriselab.study.screen import Rectangle, Screen, to_picture_px
from surpriselab.study.session_names import SessionName


def test_init_writes_settings_that_are_found_from_below_and_never_overwritten(tmp_path, cli, monkeypatch):
    cli("init", tmp_path, "--width-cm", 53, "--distance-cm", 57.5)
    (tmp_path / "sets").mkdir()
    monkeypatch.chdir(tmp_path / "sets")
    settings = open_study().settings
    assert (settings.screen.width_cm, settings.screen.distance_cm, settings.rsvp.rate_hz) == (53, 57.5, 20)
    with pytest.raises(InputError, match="already a study"):
        create_study(tmp_path)


def test_no_study_says_how_to_make_one(tmp_path):
    with pytest.raises(InputError, match="no study.toml here. Make a study with `study.create_study"):
        open_study(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[screen]\nwidht_cm = 50",
            "no setting screen.widht_cm. Did you mean width_cm. Valid there: width_cm, dist",
        ),
        ("[rvsp]", "no setting rvsp. Did you mean rsvp"),
        (
            "[screen]\ndistance_cm = 0.6",
            "screen.distance_cm is 0.6, but it should be greater than or equal to 10",
        ),
        ("[screen]\nwidth_cm = 53,5", "line 2.*decimals with a point"),
        ("[rsvp]\nrate_hz = nan", "rsvp.rate_hz is nan"),
        (
            "[rsvp]\npicture_width_deg = 5\npicture_width_px = 300",
            "both picture_width_deg and picture_width_px",
        ),
        ("[keys]\nyes = 'N'", "gives one key two meanings"),
        ("keys = 3", "should be a .section."),
        ("format_version = 2", "written by a later surpriselab"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        open_study(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_instructions_survive_notepad(tmp_path, encoding):
    (tmp_path / "study.toml").write_text(
        '[rsvp.text]\r\nquestion = "Drücken Sie {yes}"\r\n', encoding, newline=""
    )
    settings = open_study(tmp_path).settings
    assert settings.wording(settings.rsvp.text.question) == "Drücken Sie Y"


@pytest.mark.parametrize("subject", ["", "../x", "P_01", "é", "x" * 33])
def test_an_id_that_bids_forbids_is_refused(subject):
    with pytest.raises(InputError, match="BIDS allows only letters A-Z and digits"):
        SessionName(subject, "1", "rsvp")


def test_geometry():
    screen = Screen(1000, 800, width_cm=50, distance_cm=25)
    assert screen.extent_deg(1000) == pytest.approx(90) and screen.extent_px(90) == pytest.approx(1000)
    rectangle = screen.centred((64, 48), 640)
    assert rectangle == Rectangle(180, 160, 640, 480)
    x_px, y_px = to_picture_px(np.array([180, 820]), np.array([160, 400]), rectangle, (64, 48))
    assert (x_px.tolist(), y_px.tolist()) == ([0, 64], [0, 24])
    with pytest.raises(InputError, match="Set width_cm and distance_cm"):
        Screen(1000, 800).extent_px(5)
