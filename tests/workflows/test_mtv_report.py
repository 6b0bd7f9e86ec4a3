import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from support.needs import need
from support.scoring import moving_square, saccade_table, write_clip
from support.tutorial import run_tutorial
from support.videos import scenery
from surpriselab.analysis.reports.gaze.viewer import choose_viewed
from surpriselab.analysis.scoring.mtv_gaze import load_mtv_gaze
from surpriselab.core.errors import InputError
from surpriselab.study.inclusion import Inclusion
from surpriselab.workflows import extract_saccades, report_mtv, score_gaze
from surpriselab.workflows.demo import run_mtv_demo

MARKUP = "<img src=x onerror=alert(1)>&'$"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "mtv_report.html" in list(run_mtv_demo(folder))[-1]
    return folder


@pytest.fixture(scope="module")
def numbers(demo):
    return json.loads((demo / "mtv_report.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def browser():
    need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A page without a network, which must raise no error and ask for nothing outside itself."""
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "blob:", "data:")) or faults.append(request),
    )
    yield page
    assert not faults


def load(study, stimuli=None, group=None):
    return load_mtv_gaze(study, stimuli, inclusion=Inclusion(), group=group)


def test_the_demo_has_every_analysis_and_is_marked_simulated(demo, numbers):
    assert set(numbers["absent"]) == {"by_group", "group_differences"}
    assert {row["condition"] for row in numbers["by_condition"]} == {"mtv", "continuous"}
    assert len(numbers["trials"]) == 5 * 8 and numbers["cues"] and numbers["simulated"]
    assert next(row for row in numbers["scores"] if row["model"] == "integrated")["doh_low"] > 0
    for path in (demo / "mtv_report_files").iterdir():
        assert "simulated" in path.read_text(encoding="utf-8").lower(), path.name


def test_a_study_scores_as_its_table_of_saccades_does(demo, numbers, tmp_path):
    extract_saccades(demo / "mtv_study", tmp_path / "saccades.csv")
    table = score_gaze(tmp_path / "saccades.csv", demo / "clips").table
    assert table["nss"].tolist() == pytest.approx([row["nss"] for row in numbers["scores"]], abs=1e-3)


def test_the_viewer_plays_offline(demo, page):
    page.goto((demo / "mtv_report.html").as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.get_by_label("Time in the clip").fill("4000")
    expect(page.locator("#viewer-status")).to_contain_text("ms after a cut", timeout=30_000)
    pictures = [page.evaluate("document.querySelector('canvas').toDataURL()")]
    for change in (
        page.get_by_label("Gaze", exact=True).uncheck,
        lambda: page.select_option("#viewer-model", ""),
    ):
        change()
        pictures.append(page.evaluate("document.querySelector('canvas').toDataURL()"))
    assert len(set(pictures)) == 3
    page.select_option("#viewer-clip", "continuous_02.mp4")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#viewer-status")).to_contain_text(re.compile(r"^(4\.9|5\.0)"), timeout=60_000)


def test_groups_come_from_the_participants_file_and_lost_clips_are_named(demo, tmp_path, monkeypatch):
    study = shutil.copytree(demo / "mtv_study", tmp_path / "study")
    (study / "participants.tsv").write_text("participant_id\tage\nsub-sim01\told\nsub-sim02\tn/a\n")
    groups = load(study, demo / "clips", "age").data.landings.scored.groupby("observer")["group"].first()
    assert groups.tolist() == ["old", "", "", "", ""]
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / "another computer"))
    with pytest.raises(
        InputError, match="was shown, but is not found, or has changed. Give its folder with `stimuli`"
    ):
        load(study, tmp_path)


def test_stills_give_a_report_that_says_what_is_absent_and_keeps_text_as_text(tmp_path, page):
    Image.fromarray(scenery(0, 192, 160)).save(tmp_path / "a&'b.png")
    observers = [MARKUP, "=1+1", "c", "d"]
    table = saccade_table(
        tmp_path / "gaze.csv", 9, [9, 20, 90, 150], 50, "a&'b.png", observers, group=[MARKUP, "_b"] * 2
    )
    report = report_mtv(table, tmp_path / "report.html", stimuli=tmp_path, models=["color"])
    assert "stills" in report.numbers["absent"]["time_after_onset"]
    assert {"table_2", "agreement", "time_after_cut"} <= set(report.numbers["absent"])
    assert "'=1+1" in (tmp_path / "report_files" / "quality_by_observer.csv").read_text()
    page.goto(report.path.as_uri())
    expect(page.get_by_role("cell", name=MARKUP).first).to_be_visible()
    page.wait_for_function("document.querySelector('video').readyState >= 2")


def test_cuts_in_any_footage_are_found(tmp_path):
    frames = np.concatenate([moving_square(20)[0], [scenery(3, 192, 168)] * 20])
    write_clip(tmp_path / "a.mp4", frames)
    table = saccade_table(tmp_path / "gaze.csv", [500, 900], 90, 24)
    report = report_mtv(table, tmp_path / "report.html", stimuli=tmp_path, models=())
    assert report.numbers["cuts_ms"] == {"a.mp4": [800]}
    assert pd.read_csv(tmp_path / "report_files" / "saccades.csv")["since_cut_ms"].fillna(0).tolist() == [
        0,
        100,
    ]


def test_the_tutorial_runs(demo, tmp_path):
    shutil.copytree(demo / "videos", tmp_path / "videos")
    smaller = [("-o clips", "--size 160x120 --rate 10 -o clips"), ("--observers 8", "--observers 2")]
    printed = run_tutorial("tutorial-mtv.md", tmp_path, smaller)
    assert "SIMULATED gaze" in printed and "Aperture: 3.15 degrees" in printed
    assert {"report.html", "quality.png", "scores.csv"} <= {
        path.name for path in (tmp_path / "rehearsal").iterdir()
    }


def test_a_table_without_its_stimuli_gets_one_line(cli, tmp_path):
    table = saccade_table(tmp_path / "gaze.csv", [500], 90, 24)
    result = cli("mtv", "report", table, "-o", tmp_path / "report.html", check=False)
    assert (
        result.returncode
        and result.stderr == f"Error: {table}: a table needs its videos. Give their folder with --stimuli.\n"
    )
    assert list(tmp_path.iterdir()) == [table]


def test_a_stimulus_to_view_is_named_as_in_a_table(demo):
    gaze = load(demo / "mtv_study")
    assert choose_viewed(gaze.data, gaze.cuts_ms, ["MTV_02", "mtv_01.mp4"]) == ["mtv_02.mp4", "mtv_01.mp4"]
    with pytest.raises(InputError, match="no gaze on 'mtv' to view"):
        choose_viewed(gaze.data, gaze.cuts_ms, ["mtv"])
