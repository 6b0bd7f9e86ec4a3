import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surpriselab.analysis.readers import asc_lines
from surpriselab.analysis.readers.cutoff import CUT_NOTE
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core.errors import InputError

HEADER = "** CONVERTED FROM test.edf\n**\n\nMSG\t900 GAZE_COORDS 0.00 0.00 1023.00 767.00\n"


def block(start_ms, eyes="LEFT", count=20, *, step_ms=2, tail=None, end=True):
    """Sample n is at (100 + n, 200.5) in the first eye, and (300 + n, 400.5) in the second."""
    names = eyes.replace(" ", "\t")
    tail = ("\t....." if " " in eyes else "\t...") if tail is None else tail
    lines = [f"START\t{start_ms} \t{names}\tSAMPLES\tEVENTS", f"SAMPLES\tGAZE\t{names}\tRATE\t 500.00"]
    for n in range(count):
        gaze = [f"{100 + n:7.1f}\t  200.5\t  900.0", f"{300 + n:7.1f}\t  400.5\t  800.0"][: len(eyes.split())]
        lines.append("\t".join([str(int(start_ms + n * step_ms)), *gaze]) + tail)
    if end:
        lines.append(f"END\t{start_ms + count * step_ms} \tSAMPLES\tEVENTS\tRES\t  35.00\t  36.00")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read_content(content, name="test.asc"):
        path = tmp_path_factory.mktemp("asc") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_gaze(path)

    return read_content


def test_samples_keep_their_values_and_pauses(read):
    recording = read(HEADER + block(1000) + block(9000))
    assert recording.samples["time_ms"].tolist() == [*range(1000, 1040, 2), *range(9000, 9040, 2)]
    assert recording.samples.iloc[3].tolist() == [1006, 103, 200.5, "left", 900]
    assert recording.px_per_deg == (35, 36)
    assert recording.notes == ()


def test_the_screen_comes_from_gaze_coords_and_may_be_absent(read):
    assert read(HEADER + block(1000)).screen_px == (1024, 768)
    assert read(block(1000)).screen_px is None


def test_a_short_block_that_opens_with_missing_samples_and_no_status(read):
    text = block(1000, count=12).replace("  100.0\t  200.5\t  900.0\t...", "   .\t   .\t    0.0")
    samples = read(text).samples
    assert len(samples) == 12
    assert samples.iloc[0][["x_px", "y_px", "pupil"]].isna().all()
    assert samples["x_px"].iloc[1] == 101


def test_a_start_with_no_end_loses_nothing(read):
    recording = read(block(1000, end=False) + block(2000))
    assert len(recording.samples) == 40
    assert "1 recording block(s) have no END" in recording.notes[0]


def test_eyes_stay_apart_as_they_change(read):
    samples = read(block(1000, "LEFT RIGHT") + block(2000, "RIGHT") + block(3000, "LEFT")).samples
    starts = samples.groupby([samples["time_ms"] // 1000, "eye"])["x_px"].first().to_dict()
    assert starts == {(1, "left"): 100, (1, "right"): 300, (2, "right"): 100, (3, "left"): 100}


def test_one_eye_recovers_from_a_blink_first(read):
    text = block(1000, "LEFT RIGHT").replace("  105.0\t  200.5\t  900.0", "   .\t   .\t    0.0")
    samples = read(text).samples.query("time_ms == 1010")
    np.testing.assert_array_equal(samples["x_px"], [np.nan, 305])


@pytest.mark.parametrize(
    "tail",
    [
        "",
        "\t... \t 5069.0\t 3637.0\t  577.5 .............",
        "\t  127.0\t...",
        "\t 1.0\t 2.0\t 35.1\t 35.2\tI..",
    ],
    ids=["no status", "remote", "input port", "velocity and resolution"],
)
def test_other_columns_do_not_matter(read, tail):
    assert read(block(1000, tail=tail)).samples.equals(read(block(1000)).samples)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(".5", ",5").replace(".0", ",0").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\t", " ").encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode() + bytes(300),
    ],
    ids=["decimal commas", "Notepad", "old Mac", "spaces", "gzipped", "zeros after a crash"],
)
def test_other_spellings_give_the_same(read, change):
    text = HEADER + block(1000, "LEFT RIGHT")
    clean, changed = read(text), read(change(text))
    assert changed.samples.equals(clean.samples)
    assert (changed.screen_px, changed.px_per_deg, changed.notes) == (clean.screen_px, clean.px_per_deg, ())


@pytest.mark.parametrize(("text", "encoding"), [("Zoë à côté", "latin-1"), ("a\ufeff 猫", "utf-8")])
def test_messages_may_hold_any_text(read, text, encoding):
    recording = read(f"{HEADER}MSG\t950 {text}\n{block(1000)}".encode(encoding))
    assert recording.messages["text"].iloc[-1] == text


def test_a_messages_leading_delay_is_taken_off_its_time(read):
    messages = read("MSG\t1020 7 !V VFRAME 1 0 0 a.mp4\nMSG\t1030 12\n" + block(1000)).messages
    assert messages.values.tolist() == [[1013, "!V VFRAME 1 0 0 a.mp4"], [1030, "12"]]


def test_numbers_in_a_message_of_several_lines_are_not_samples(read):
    recording = read("MSG\t800 !CAL box\n76 7 83 8\n" + block(5000))
    assert len(recording.samples) == 20


def test_events_need_no_opening_marker(read):
    events = read(
        block(1000)
        + "EBLINK L 1030\t1034\t6\nEFIX L   1000\t1010\t12\t  101.0\t  200.5\t    900\n"
        + "ESACC L  1012\t1028\t18\t  106.0\t  200.5\t   .\t   .\t   0.30\t     45\n"
    ).events
    assert events["kind"].tolist() == ["fixation", "saccade", "blink"]
    assert events.loc[1, ["onset_ms", "offset_ms", "start_x_px", "peak_deg_per_s"]].tolist() == [
        1012,
        1028,
        106,
        45,
    ]


def test_whole_millisecond_stamps_at_2000_hz_are_spread(read):
    assert read(block(1000, step_ms=0.5)).samples["time_ms"].tolist() == [1000 + n / 2 for n in range(20)]


@pytest.mark.parametrize("tail", ["\t...", ""])
def test_a_file_cut_anywhere_in_a_line_gives_its_whole_lines(read, tail):
    text = block(1000, tail=tail, end=False)
    for missing in range(2, len(text.splitlines()[-1]) + 1):
        recording = read(text[:-missing])
        assert (len(recording.samples), recording.notes[0]) == (19, CUT_NOTE)
    assert len(read(text[:-1]).samples) == 20


def test_a_cut_gzip_gives_what_can_be_unpacked(read):
    recording = read(gzip.compress(block(1000, count=5000).encode())[:-2000], "test.asc.gz")
    assert 4000 < len(recording.samples) < 5000
    assert recording.notes[0] == CUT_NOTE


def test_a_damaged_line_is_named(read):
    recording = read(block(1000).replace("  105.0\t  200.5", "  10?.0"))
    assert len(recording.samples) == 19
    assert recording.notes == ("1 damaged line(s) were left out; the first is line 8.",)


def test_lines_may_straddle_the_pieces_of_a_large_file(read, monkeypatch):
    text = HEADER + block(1000, count=300) + block(5000, "LEFT RIGHT", count=300)
    whole = read(text)
    monkeypatch.setattr(asc_lines, "_CHUNK_BYTES", 997)
    assert read(text).samples.equals(whole.samples)


@pytest.mark.parametrize("name", ["HREF", "PUPIL"])
def test_samples_that_are_not_on_the_screen_are_refused_by_name(read, name):
    with pytest.raises(InputError, match=f"{name} coordinates, which are not screen positions"):
        read(block(1000).replace("SAMPLES\tGAZE", f"SAMPLES\t{name}"))


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 30), st.binary(max_size=6)), max_size=8))
def test_any_damage_gives_a_recording_or_one_of_our_errors(read, edits):
    content = bytearray((HEADER + block(1000, "LEFT RIGHT", 8) + "EBLINK L 1030\t1034\t6\n").encode())
    for at, length, replacement in edits:
        content[at : at + length] = replacement
    with suppress(InputError):
        samples = read(bytes(content)).samples
        assert len(samples) <= 2 * (8 + len(edits))
        assert samples["time_ms"].is_monotonic_increasing
