"""An export, compiled and run by a PsychoPy without surpriselab, on a virtual screen with real keys."""

import json
import shutil
import subprocess
import zlib
from itertools import groupby
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest

from support.lab import new_study, write_set
from support.virtual_screen import run_on_screen, standalone_python
from surpriselab.core.errors import InputError
from surpriselab.stimuli import fixation_picture, read_picture, read_set
from surpriselab.workflows import export_rsvp_experiment, report_rsvp

SIZE_PX = (65, 33)  # odd, so it falls between pixels unless it is shifted
# What PsychoPy would convert, evaluate or quote wrongly.
NAMES = ["001", "NA", "[1/0]", '=a,"b"', "$x", "שלום"]
INSTRUCTIONS = "$5 & 100% for 'you', C:\\new &#10; {proceed}"
SETTINGS = f"""
[rsvp]
pause_ms = 0
practice_trials = 1
break_every = 2
[rsvp.text]
instructions = {json.dumps(INSTRUCTIONS)}
rest = "${{done}} of {{total}} done"
goodbye = "סוף"
"""


def run(folder, script, steps, *options, participant="", refresh_hz=None, size_px=SIZE_PX):
    log, plan = folder.parent / "flips.jsonl", folder.parent / "plan.json"
    facts = {"log": str(log), "size_px": size_px, "refresh_hz": refresh_hz, "steps": steps}
    plan.write_text(json.dumps(facts | {"info": {"participant": participant} if participant else {}}))
    before = set(folder.glob("data/*.csv"))
    result = in_psychopy(folder, folder / script, plan, *options)
    assert "Traceback" not in result.stderr, result.stderr
    flips = pd.DataFrame(
        map(json.loads, log.read_text().splitlines()), columns=["text", "crc", "gc", "corner"]
    )
    tables = [read_rows(path) for path in set(folder.glob("data/*.csv")) - before]
    trials = [table[table["trial"] != ""] for table in tables]
    return SimpleNamespace(result=result, flips=flips, tables=tables, trials=trials[0] if trials else None)


def in_psychopy(folder, *arguments):
    python, home = standalone_python(), folder.parent
    return run_on_screen(python, home, "-m", "support.builder_run", *arguments, size_px=(320, 240))


def read_rows(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A study with two orderings of six sequences, and its compiled export."""
    study = new_study(tmp_path_factory.mktemp("builder") / "study", SETTINGS)
    write_set(study, 1, name="set_practice", size_px=SIZE_PX, seed=1)
    sets = [write_set(study, 6, condition=each, size_px=SIZE_PX) for each in ("original", "made_hard")]
    for path, names in zip(sets, (NAMES, [f"{name} hard" for name in NAMES]), strict=True):
        timing = {"picture_ms": [50, 50, 16.7, 16.7, 33.3, 33.3], "blank_ms": [0, 0, 0, 0, 16.7, 16.7]}
        read_rows(path).assign(sequence=names, source_sequence=[f"s{n}" for n in range(6)], **timing).to_csv(
            path, index=False
        )
    export_rsvp_experiment(sets, study / "exported", study=study)
    folder = shutil.move(study / "exported", study.parent / "lab's copy é")  # it needs nothing outside itself
    result = in_psychopy(folder, "compile", folder)
    assert result.returncode == 0 and "duplicate" not in result.stdout + result.stderr, result.stderr
    sequences = {one.name: one for path in [*sets, study / "set_practice.csv"] for one in read_set(path)}
    return SimpleNamespace(study=study, folder=folder, sets=sets, sequences=sequences)


@pytest.fixture(scope="module")
def killed(lab):
    steps = ["see $5", "key space", "picture 3", "key n", "see Animal", "key y", "see That was", "key space"]
    steps += ["see Animal", "focus away", "key y", "flips 3", "focus back", "flips 2", "key n"]
    steps += ["picture 1", "stall 2", "see Animal", "key y", "see done", "key space"]
    steps += ["see Animal", "key y", "picture 4", "kill"]
    return run(lab.folder, "plain.py", steps, participant="P02", refresh_hz=60)


@pytest.fixture(scope="module")
def resumed(lab, killed):
    steps = [
        "see has seen 4 of its 6",
        "key space",
        "see sleep",
        "flips 2",
        "keydown 3",
        "flips 2",
        "keyup 3",
    ]
    steps += [
        "see $5",
        "key space",
        "see Animal",
        "keydown y",
        "picture 1",
        "see Animal",
        "keyup y",
        "flips 3",
    ]
    steps += ["key n", "see effort", "flips 2", "keydown y", "flips 2", "keyup y"]
    return run(lab.folder, "asking.py", steps, participant="p2", refresh_hz=120)


def expected_flips(sequence, refresh_hz, zoom=lambda pixels: pixels):
    """Return each screen of a stream with its number of flips."""

    def crc(pixels):
        return zlib.crc32(zoom(pixels).tobytes())

    each, blank = (round(duration_ms * refresh_hz / 1000) for duration_ms in sequence.timing)
    fixation, grey = crc(fixation_picture(*SIZE_PX)), crc(np.full((*SIZE_PX[::-1], 3), 128, np.uint8))
    pairs = [[(crc(read_picture(path)), each), (grey, blank)] for path in sequence.pictures]
    return [
        (fixation, refresh_hz // 2),
        *(one for pair in pairs for one in pair if one[1]),
        (fixation, 2 * each),
    ]


def streams(flips, n_screens):
    """Yield the screens that came just before each question, with their numbers of flips."""
    screens = [(key, len(list(same))) for key, same in groupby(zip(flips["text"], flips["crc"], strict=True))]
    ends = [at for at, ((text, _), _) in enumerate(screens) if "Animal" in text and not screens[at - 1][0][0]]
    for end, count in zip(ends, n_screens, strict=True):
        yield [(crc, n_flips) for (_, crc), n_flips in screens[end - count : end]]


def shown(lab, sitting):
    answered = sitting.trials[sitting.trials["response"] != ""]
    return [lab.sequences[name.removeprefix("'")] for name in answered["sequence"]]


def test_this_psychopy_has_no_surpriselab(tmp_path):
    result = subprocess.run(
        [standalone_python(), "-c", "import surpriselab"], capture_output=True, cwd=tmp_path
    )
    assert b"No module named 'surpriselab'" in result.stderr


def test_the_sets_pictures_appear_bit_for_bit_in_order_for_the_right_number_of_flips(lab, killed, resumed):
    for sitting, refresh_hz, n_streams in ((killed, 60, 4), (resumed, 120, 2)):
        expected = [expected_flips(sequence, refresh_hz) for sequence in shown(lab, sitting)]
        assert len(expected) == n_streams
        assert list(streams(sitting.flips, map(len, expected))) == expected


def test_garbage_collection_is_off_during_the_pictures_and_on_at_the_question(lab, killed):
    pictures = [crc for one in shown(lab, killed) for crc, _ in expected_flips(one, 60)[1:2]]
    during = killed.flips[killed.flips["crc"].isin(pictures)]
    assert len(during) and not during["gc"].any()
    assert killed.flips["gc"][killed.flips["text"].str.contains("Animal")].all()


def test_a_kill_loses_no_answer_and_no_key_counts_from_before_the_question_or_another_window(killed):
    assert killed.result.returncode != 0
    assert killed.trials["response"].tolist() == ["1", "0", "1", "1", ""]
    assert killed.trials["focus_lost"].tolist() == ["0", "1", "0", "0", ""]
    assert killed.flips["text"].str.contains("Another window has the keyboard").any()


def test_the_flip_times_show_a_planted_stall_and_response_times_count_from_the_first_picture(lab, killed):
    assert killed.trials["timing"].tolist() == ["ok", "ok", "late", "ok", ""]
    assert killed.trials["late_frames"].tolist() == ["0", "0", "2", "0", ""]
    stalled, timing = killed.trials.iloc[2], shown(lab, killed)[2].timing
    durations_ms = np.diff(json.loads(stalled["flips_ms"]))
    assert durations_ms == pytest.approx([timing.soa_ms + 2000 / 60, *[timing.soa_ms] * 19], abs=0.1)
    assert float(stalled["response_ms"]) == pytest.approx(durations_ms.sum() + 2 * timing.picture_ms, abs=1)


def test_a_users_text_stays_text(killed, resumed):
    assert {INSTRUCTIONS.replace("{proceed}", "SPACE"), "$2 of 6 done", "Correct"} <= set(
        killed.flips["text"]
    )
    assert "סוף"[::-1] in set(resumed.flips["text"])  # in the order in which it is drawn


def test_a_resumed_session_shows_the_rest_and_saves_an_added_questionnaire_in_the_same_file(killed, resumed):
    assert resumed.result.returncode == 0, resumed.result.stderr
    (table,) = resumed.tables
    assert [set(table[column]) - {""} for column in ("sleep.keys", "effort.keys")] == [{"3"}, {"y"}]
    assert resumed.trials["response"].tolist() == ["1", "0"]  # a key that was still down is no second answer
    trials = pd.concat([killed.trials, resumed.trials])
    assert trials["trial"].tolist() == list("1234567") and set(trials["participant"]) == {"P02"}
    main = trials[trials["practice"] == "0"]
    assert sorted(main["source_sequence"]) == [f"s{number}" for number in range(6)]
    assert main["condition"].value_counts().to_dict() == {"original": 3, "made_hard": 3}


def test_the_report_needs_no_options_and_counts_the_keys_that_were_pressed(
    lab, killed, resumed, cli, tmp_path
):
    printed = cli("rsvp", "report", lab.folder / "data", "-o", tmp_path / "report.html").stdout
    assert [line for line in printed.splitlines() if "Left out" in line or "rsvp_" in line] == [
        "Left out 1 trial of sub-P02: practice.",
        "Left out 1 trial of sub-P02: another window had the keyboard during the trial.",
        "Left out 1 trial of sub-P02: no answer.",
    ]
    counted = zip([*shown(lab, killed)[2:], *shown(lab, resumed)], "yyyn", strict=True)
    yeses = [bool(sequence.target) for sequence, key in counted if key == "y"]
    behaviour = json.loads((tmp_path / "report.json").read_text())["behaviour"]
    assert (behaviour["hits"], behaviour["false_alarms"]) == (yeses.count(True), yeses.count(False))
    listed = read_rows(tmp_path / "report_files" / "trials.csv")
    assert len(listed) == 7 and set(listed["sequence"].str.removeprefix("'")) <= set(lab.sequences)


def test_chinese_gets_a_font_that_has_it_and_is_wrapped_by_that_fonts_widths(lab, tmp_path):
    code = f"""
import sys
sys.path.insert(0, {str(lab.folder)!r})
from psychopy import visual
from rsvp_code.texts import lay_out
window = visual.Window((800, 600))
shown = visual.TextStim(window, chr(0x9DF9) * 70, font="Arial", units="pix", height=20, wrapWidth=640)
lay_out(shown)
print("lines", *map(len, shown.text.split()))"""
    result = run_on_screen(standalone_python(), tmp_path, "-c", code)
    assert "lines 28 28 14" in result.stdout, (
        result.stdout + result.stderr
    )  # 20 px each, in 70% of the window


def test_a_screen_without_vertical_sync_stops_a_real_run(lab):
    refused = run(lab.folder, "plain.py", ["see cannot start", "key space"], participant="3")
    assert refused.result.returncode == 1 and "There is no vertical sync" in refused.result.stderr
    assert not refused.tables


def test_a_pilot_runs_on_the_real_clock_with_its_size_and_photodiode_and_escape_keeps_its_answers(
    lab, tmp_path
):
    settings = SETTINGS.replace("[rsvp]", "photodiode = true\n[rsvp]\npicture_width_px = 33")
    study, folder = new_study(tmp_path / "study", settings), tmp_path / "exported"
    export_rsvp_experiment(lab.sets, folder, study=study)
    shutil.copy(lab.folder / "plain.py", folder)
    steps = ["see $5", "key space", "picture 3", "key n", "see Animal", "key y", "see That was", "key space"]
    pilot = run(folder, "plain.py", [*steps, "see Animal", "key Escape"], "--pilot", size_px=(33, 17))
    assert pilot.result.returncode == 0, pilot.result.stderr
    assert pilot.trials[["participant", "pilot", "response"]].to_numpy().tolist() == [
        ["pilot", "1", "1"],
        ["pilot", "1", ""],
    ]
    first = pilot.trials.iloc[0]
    assert 999 < json.loads(first["flips_ms"])[-1] + 17 < float(first["response_ms"])
    expected = expected_flips(
        lab.sequences["set_practice0"],
        60,
        lambda pixels: cv2.resize(pixels, (33, 17), interpolation=cv2.INTER_AREA),
    )
    assert next(streams(pilot.flips, [22, 0])) == expected
    corners = pilot.flips.drop_duplicates("crc").set_index("crc")["corner"]
    assert [corners[crc] for crc, _ in expected] == [0, *[255, 0] * 10, 0]
    with pytest.raises(InputError, match="no trials to analyse.*pilot"):
        report_rsvp(folder, tmp_path / "report.html")
