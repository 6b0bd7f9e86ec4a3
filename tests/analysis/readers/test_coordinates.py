"""Gaze from any origin and in any units ends up in pixels from the top left, or is refused."""

import numpy as np
import pandas as pd
import pytest

from support.lab_tables import (
    SCREEN,
    TARGETS,
    assert_same_gaze,
    from_centre,
    looking,
    write_bids,
    write_table,
)
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core.errors import InputError
from surpriselab.workflows import convert_gaze

GAZE = looking()
TIME_S = GAZE["time_ms"] / 1000


def iohub(x, y):
    return {"logged_time": TIME_S + 0.004, "time": TIME_S, "eye": 22, "gaze_x": x, "gaze_y": y, "status": 0}


def builder(x, y):
    rows = {"trials.thisN": 0, "t": TIME_S, "gaze.x": x, "gaze.y": y, "participant": "07", "expName": "look"}
    instructions = pd.DataFrame([{"participant": "07", "expName": "look"}])
    return pd.concat([instructions, pd.DataFrame(rows)])


def plain(x, y):
    return {"time": TIME_S, "x": x, "y": y}


@pytest.mark.parametrize("layout", [iohub, builder])
@pytest.mark.parametrize("units", ["pix", "height", "norm"])
def test_psychopys_tables_tell_their_origin_and_show_their_units(tmp_path, layout, units):
    recording = read_gaze(write_table(tmp_path / "a.csv", layout(*from_centre(GAZE, units))), SCREEN)
    assert_same_gaze(recording, GAZE)
    assert f"read in {units} units" in recording.notes[-1]


@pytest.mark.parametrize("layout", [iohub, builder, plain])
@pytest.mark.parametrize("units", ["pix", "height", "norm", "deg"])
def test_the_user_can_say_the_origin_and_units(tmp_path, layout, units):
    path = write_table(tmp_path / "a.csv", layout(*from_centre(GAZE, units)))
    assert_same_gaze(read_gaze(path, SCREEN, origin="centre", units=units, px_per_deg=40), GAZE)


@pytest.mark.parametrize(
    ("gaze", "units"),
    [(GAZE, "deg"), (looking(targets=(TARGETS - [960, 540]) / 2.5 + [960, 540]), "norm")],
    ids=["degrees or centimetres", "norm that would fit as height"],
)
def test_units_in_doubt_are_never_guessed(tmp_path, gaze, units):
    with pytest.raises(InputError, match="its units cannot be told.*units='"):
        read_gaze(write_table(tmp_path / "a.csv", iohub(*from_centre(gaze, units))), SCREEN)


def test_a_column_can_state_the_windows_units(tmp_path):
    path = write_table(tmp_path / "a.csv", plain(*from_centre(GAZE, "deg")) | {"units": "deg"})
    assert_same_gaze(read_gaze(path, SCREEN, px_per_deg=40), GAZE)


@pytest.mark.parametrize("screen_px", [SCREEN, None])
@pytest.mark.parametrize("units", ["pix", "height", "norm", "deg"])
def test_a_plain_table_from_the_centre_is_refused_since_y_could_point_either_way(tmp_path, units, screen_px):
    with pytest.raises(InputError, match="origin seems to be the centre|screen_px=.1920, 1080"):
        read_gaze(write_table(tmp_path / "a.csv", plain(*from_centre(GAZE, units))), screen_px)


@pytest.mark.parametrize(
    ("origin", "x", "y"),
    [
        ("bottom-left", GAZE["x_px"], 1080 - GAZE["y_px"]),
        ("centre-down", GAZE["x_px"] - 960, GAZE["y_px"] - 540),
    ],
)
def test_other_origins(tmp_path, origin, x, y):
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", plain(x, y)), SCREEN, origin=origin), GAZE)


def test_degrees_may_stand_in_for_pixels(tmp_path):
    x_deg, y_deg = from_centre(GAZE, "deg")
    degrees = GAZE.assign(x_px=x_deg.round(), y_px=y_deg.round())
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", degrees), px_per_deg=1), degrees)


def test_an_eyelink_that_counts_from_the_centre_says_so_in_its_messages(tmp_path):
    x, y = from_centre(GAZE, "pix")
    above = "MSG 0 GAZE_COORDS -960.00 540.00 960.00 -540.00\nSTART 0 LEFT\nEFIX L 0 300 300 -480 270 900\n"
    rows = {"time": GAZE["time_ms"].astype(int), "x": x.round(2), "y": y.round(2), "pupil": 900}
    recording = read_gaze(write_table(tmp_path / "a.asc", rows, above, sep="\t", header=False))
    assert_same_gaze(recording, GAZE)
    assert recording.events.loc[0, ["x_px", "y_px"]].tolist() == [480, 270]


@pytest.mark.parametrize(
    ("origin", "units", "x", "y"),
    [
        (["left", "top"], "pixel", GAZE["x_px"], GAZE["y_px"]),
        (["left", "bottom"], "px", GAZE["x_px"], 1080 - GAZE["y_px"]),
        (["top", "right"], "pixel", 1920 - GAZE["x_px"], GAZE["y_px"]),
        (["top", "center"], "pixel", GAZE["x_px"] - 960, GAZE["y_px"]),
        (["top", "left"], "mm", GAZE["x_px"] / 4, GAZE["y_px"] / 4),
        (["top", "left"], "normalized", GAZE["x_px"] / 1920, GAZE["y_px"] / 1080),
        (["center", "center"], "norm", *from_centre(GAZE, "norm")),
        (["center", "center"], "height", *from_centre(GAZE, "height")),
        (["center", "center"], "deg", *from_centre(GAZE, "deg")),
    ],
    ids=lambda value: str(value) if isinstance(value, str | list) else "",
)
def test_bids_origins_and_units(tmp_path, origin, units, x, y):
    columns = {"timestamp": TIME_S, "x_coordinate": x, "y_coordinate": y}
    physio = {name: {"Units": units} for name in ("x_coordinate", "y_coordinate")}
    assert_same_gaze(read_gaze(write_bids(tmp_path, columns, physio, {"ScreenOrigin": origin})), GAZE)


@pytest.mark.parametrize(
    ("origin", "position", "right_origin"),
    [
        (["top", "left"], from_centre(GAZE, "pix"), "centre"),
        (["center", "center"], (GAZE["x_px"], GAZE["y_px"]), "top-left"),
    ],
)
def test_a_bids_origin_that_the_gaze_contradicts_is_refused(tmp_path, origin, position, right_origin):
    columns = dict(zip(["timestamp", "x_coordinate", "y_coordinate"], [TIME_S, *position], strict=True))
    path = write_bids(tmp_path, columns, screen={"ScreenOrigin": origin})
    with pytest.raises(InputError, match=f"origin='{right_origin}"):
        read_gaze(path)
    assert_same_gaze(read_gaze(path, origin=right_origin), GAZE)


def test_a_converted_table_is_not_converted_twice(tmp_path):
    path = write_table(tmp_path / "a.csv", plain(*from_centre(GAZE, "norm")))
    convert_gaze(path, tmp_path / "b.csv", screen_px=SCREEN, units="norm")
    assert_same_gaze(read_gaze(tmp_path / "b.csv", SCREEN, units="norm"), GAZE)


def test_the_saccades_command_takes_the_origin_and_units(cli, tmp_path):
    write_table(tmp_path / "a.csv", plain(*from_centre(GAZE, "deg")))
    options = ("--screen", "1920x1080", "--origin", "centre", "--units", "deg", "--px-per-deg", 40)
    cli("gaze", "saccades", "a.csv", *options, "-o", "s.csv", cwd=tmp_path)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "s.csv")[["end_x_px", "end_y_px"]], TARGETS[1:], atol=4)
