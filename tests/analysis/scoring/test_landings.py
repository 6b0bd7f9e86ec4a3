import numpy as np
import pandas as pd
import pytest

from surpriselab.analysis.scoring.gaze_table import gaze_table, read_gaze_table
from surpriselab.analysis.scoring.landings import Extent, find_landings
from surpriselab.core.errors import InputError

EXTENTS = {"a.mp4": Extent((640, 360), (640, 360), 2000), "b.png": Extent((800, 600), (640, 480), None)}
FIXATION = ["onset_ms", "duration_ms", "x_px", "y_px"]
SACCADE = ["onset_ms", "offset_ms", "start_x_px", "start_y_px", "end_x_px", "end_y_px"]


def landings_of(rows, columns=FIXATION, **more):
    events = pd.DataFrame(rows, columns=columns).assign(**{"observer": "1", "stimulus": "a.mp4"} | more)
    return find_landings(gaze_table(events, "gaze.csv"), EXTENTS)


def reasons(landings):
    return landings.saccades.sort_index()["left_out"].tolist()


def test_a_saccade_begins_when_the_fixation_before_ends_in_any_order_of_rows():
    (saccade,) = landings_of([(330, 100, 50, 60), (0, 300, 10, 20)]).scored.itertuples()
    assert (saccade.onset_ms, saccade.landing_ms) == (300, 330)
    assert (saccade.start_x_px, saccade.start_y_px, saccade.x_px, saccade.y_px) == (10, 20, 50, 60)


def test_every_row_is_scored_or_counted_under_a_reason():
    expected = {
        (0, 100, 5, 5): "first_fixation",
        (200, 100, 5, 5): "",  # a gap of exactly 100 ms
        (300, 100, 0, 0): "",
        (399, 101, 5, 5): "overlap",
        (601, 99, 5, 5): "gap",
        (720, 80, -0.5, 5): "off_picture",
        (820, 80, 5, 5): "off_picture",  # where it starts
        (920, 80, np.nan, 5): "missing",
        (1020, 80, 5, 5): "gap",
        (1120, 870, 639.9, 359.9): "",
        (2010, 80, 5, 5): "",  # it began before the end
        (2100, 80, 5, 5): "outside_video",
    }
    landings = landings_of(list(expected))
    assert reasons(landings) == list(expected.values())
    assert sum(landings.left_out.values()) + len(landings.scored) == len(expected)


@pytest.mark.parametrize("column", ["observer", "session", "trial"])
def test_fixations_of_different_viewings_are_never_joined(column):
    landings = landings_of([(0, 100, 5, 5), (120, 100, 5, 5)], **{column: ["1", "2"]})
    assert reasons(landings) == ["first_fixation"] * 2


def test_every_fixation_on_a_still_counts():
    landings = landings_of([(5, 5), (799, 599), (800, 5)], ["x_px", "y_px"], stimulus="b.png")
    assert reasons(landings) == ["", "", "off_picture"]


def test_one_eye_of_two_is_scored():
    landings = landings_of([(5, 5)] * 3, ["x_px", "y_px"], stimulus="b.png", eye=["left", "right", "right"])
    assert reasons(landings) == ["other_eye", "", ""]


def test_saccades_are_scaled_from_the_rectangle_shown_to_the_file():
    landings = landings_of(
        [(100, 130, 20, 40, 1200, 700)], SACCADE, width_px=1280, height_px=720, px_per_deg=40
    )
    (saccade,) = landings.scored.itertuples()
    assert (saccade.start_x_px, saccade.x_px, saccade.y_px, saccade.px_per_deg) == (10, 600, 350, 20)


@pytest.mark.parametrize(
    ("tracked_ms", "expected"),
    [
        ([(0, 2000)] * 2, [[0, 100], [130, 780], [780, 1430], [1460, 2000]]),
        ([(50, 900), (1400, 1700)], [[50, 100], [130, 900], [1400, 1430], [1460, 1700]]),
        ([(np.nan, np.nan)] * 2, [[0, 100], [130, 630], [930, 1430], [1460, 1960]]),
    ],
    ids=["tracked throughout", "lost in between", "the table does not say"],
)
def test_gaze_stays_between_saccades_as_far_as_it_was_tracked(tracked_ms, expected):
    from_ms, until_ms = zip(*tracked_ms, strict=True)
    saccades = [(100, 130, 0, 0, 64, 0), (1430, 1460, 128, 0, 320, 0)]
    fixations = landings_of(saccades, SACCADE, tracked_from_ms=from_ms, tracked_until_ms=until_ms).fixations
    assert fixations.sort_values("start_ms")[["start_ms", "end_ms"]].to_numpy().tolist() == expected
    assert fixations.sort_values("start_ms")["x_share"].tolist() == [0, 0.1, 0.2, 0.5]


@pytest.mark.parametrize("width", [640, 417, 800, 1920])
def test_a_pixel_lies_in_its_cell_of_the_models_frame(width):
    seen = min(width, 640)
    x_px = np.arange(width)
    rows, columns = Extent((width, 360), (seen, 360), None).cells(x_px / width, np.array([0, 351, 359]) / 360)
    assert (columns == np.minimum(x_px * seen // width // 16, seen // 16 - 1)).all()
    assert rows.tolist() == [0, 21, 21]


def test_times_in_seconds_are_refused():
    with pytest.raises(InputError, match="gaze.csv: onset_ms seems to be in seconds"):
        landings_of([(step / 7, 0.1, 50, 50) for step in range(12)])


def test_times_with_points_between_thousands_are_refused():
    with pytest.raises(InputError, match="points between its thousands"):
        landings_of([(ms if ms < 1000 else ms / 1000, 80, 50, 50) for ms in range(500, 2000, 100)])


def test_positions_as_shares_are_refused():
    with pytest.raises(InputError, match="between 0 and 1, so they are not pixels"):
        landings_of([(step * 120, 100, step / 12, 0.5) for step in range(12)])


def test_fixations_on_video_need_times():
    with pytest.raises(InputError, match="no values in a column 'onset_ms'.* a.mp4"):
        landings_of([(5, 5)], ["x_px", "y_px"])


def test_a_european_spreadsheet_is_read(tmp_path):
    path = tmp_path / "gaze.csv"
    path.write_text("My study\nObserver;Stimulus;X px;Y px;Age\n007;b.png;10,5;20;young\n", encoding="utf-16")
    (row,) = read_gaze_table(path, group_column="age").events.itertuples()
    assert (row.observer, row.x_px, row.y_px, row.group) == ("007", 10.5, 20, "young")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("observer,stimulus,x,y\n1,a,2,3", "no columns x_px and y_px"),
        ("observer,stimulus,x_px,y_px\n", "no fixations or saccades"),
        ("observer,stimulus,x_px,y_px\n1,a,left,3", "row 2: x_px is 'left'"),
        ("observer,stimulus,x_px,y_px\n,a,2,3", "row 2: observer is empty"),
        ("observer,stimulus,time_ms,x_px,y_px\n1,a,0,2,3", "these are gaze samples"),
        ("observer,stimulus,x_px,y_px,duration_ms\n1,a,2,3,-5", "row 2: duration_ms is '-5'"),
        ("observer,stimulus,end_x_px,end_y_px,width_px\n1,a,2,3,0", "expected a number above 0"),
    ],
)
def test_a_bad_table_is_refused_by_place_and_cause(tmp_path, text, message):
    (tmp_path / "gaze.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_gaze_table(tmp_path / "gaze.csv")
