"""A full disk, two commands at once, a poor console and damaged files cost nothing."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.lab import new_study, write_set
from surpriselab.analysis import read_gaze
from surpriselab.analysis.gaze.trials import read_trials
from surpriselab.analysis.rsvp.response_folder import read_responses
from surpriselab.analysis.scoring.gaze_table import read_gaze_table
from surpriselab.stimuli import read_set
from surpriselab.study import InputError, read_rsvp_trials
from surpriselab.study.settings import read_settings, settings_template
from surpriselab.workflows import score_rsvp_set

SIMULATE = ("rsvp", "simulate", "set.csv", "--masking-effect", 0, "--observers")


@pytest.fixture
def study(tmp_path):
    write_set(new_study(tmp_path / "study"))
    return tmp_path / "study"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes, to stand for a full disk")
def test_a_full_disk_gives_one_line_and_keeps_the_earlier_result(cli, study):
    import resource

    score_rsvp_set(study / "set.csv", study / "scores.csv")
    before = {path: path.read_bytes() for path in study.iterdir()}
    result = cli(
        *("rsvp", "score", "set.csv", "-o", "scores.csv"),
        cwd=study,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert result.returncode == 1
    assert result.stderr.startswith("Error: scores.csv:")
    assert len(result.stderr.splitlines()) == 1
    assert {path: path.read_bytes() for path in study.iterdir()} == before


def test_two_commands_at_once_both_add_their_observers(cli, study):
    with ThreadPoolExecutor(2) as both:
        list(both.map(lambda _: cli(*SIMULATE, 10, cwd=study), range(2)))
    assert read_rsvp_trials(study).groupby("subject").size().tolist() == [4] * 20
    assert len((study / "participants.tsv").read_text().splitlines()) == 21


def test_a_console_that_cannot_show_a_name_is_no_error(cli, tmp_path):
    result = cli("init", "研究", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert r"\u7814\u7a76" in result.stdout
    assert (tmp_path / "研究" / "study.toml").exists()


def rows(header, row):
    return "\n".join([header, *(row.format(n=n, late=1000 * n + 500) for n in range(1, 9))]) + "\n"


READERS = {
    "study.toml": (read_settings, settings_template()),
    "set.csv": (
        lambda path: read_set(path, check_pictures=False),
        rows("sequence,target_position,image_01,image_02,image_03", "s{n},2,a.png,t{n}.png,b.png"),
    ),
    "responses.csv": (
        read_responses,
        rows("subject,sequence,response,target_present,rt", "a,s{n},yes,1,0.{n}"),
    ),
    "fixations.csv": (
        read_gaze_table,
        rows("observer,stimulus,x_px,y_px,onset_ms,duration_ms", "a,v.mp4,1{n}.5,20,{n}000,200"),
    ),
    "trials.csv": (
        read_trials,
        rows(
            "observer,stimulus,start_ms,end_ms,left_px,top_px,width_px,height_px",
            "a,v.mp4,{n}000,{late},0,0,640,480",
        ),
    ),
    "samples.csv": (read_gaze, rows("time_ms,x_px,y_px,eye", "{n},10{n}.5,200,left")),
    "gaze.e-ceyeS": (read_gaze, rows("period = 240Hz\nppd = 22.0\ntrash = 1", "10{n}.0 200.0 0")),
}
DAMAGE = st.one_of(st.binary(max_size=3), st.sampled_from([b'"', b"\n", b",", b";", b"-", b"1e999", b"nan"]))


@pytest.mark.parametrize("name", READERS)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), DAMAGE), min_size=1, max_size=4))
def test_any_damage_is_read_or_refused_with_one_of_our_errors(tmp_path_factory, name, edits):
    (read, text), path = READERS[name], tmp_path_factory.getbasetemp() / name
    content = bytearray(text.encode())
    path.write_bytes(content)
    read(path)
    for share, length, instead in edits:
        start = int(share * len(content))
        content[start : start + length] = instead
    path.write_bytes(content)
    with suppress(InputError):
        read(path)
