"""The demo, and the examples in the docstrings and the manual, which run in the demo's folder."""

import doctest
import inspect
import json
import re
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.fake_display import use_in_place_of_psychopy
from support.needs import need_recognition_network
from support.public import CLASSES, FUNCTIONS
from support.tutorial import DOCS
from surpriselab import workflows

MOST_PRINTED = 700


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("home")):
        lines = workflows.run_demo()
        return SimpleNamespace(folder=Path("surpriselab-demo").resolve(), lines=lines)


@pytest.fixture
def in_the_demo(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo.folder, tmp_path / "demo"))
    use_in_place_of_psychopy(monkeypatch)


def test_the_demo_ends_in_a_retest_whose_hit_rates_agree_with_those_promised(demo):
    assert demo.lines[-1].endswith("report.html")
    numbers = json.loads((demo.folder / "report.json").read_text())
    assert numbers["simulated"] and numbers["retest"]["effect_found"]
    promises = numbers["retest"]["promises"]
    assert [row["predicted"] for row in promises] == pytest.approx([0.4, 0.75], abs=0.015)
    for row in promises:  # the interval of the error holds 0, and is narrow enough to have missed it
        assert row["low"] < 0 < row["high"] < row["low"] + 0.15


def check_that_it_shows_briefly(result):
    if type(result) in CLASSES.values():
        assert len(repr(result)) < MOST_PRINTED, repr(result)
        if hasattr(result, "_repr_html_"):
            assert type(result).__name__ in result._repr_html_()


@pytest.mark.usefixtures("in_the_demo")
@pytest.mark.parametrize("name", {function: name for name, function in FUNCTIONS.items()}.values())
def test_the_docstrings_example_runs_and_its_result_prints_briefly(name, monkeypatch):
    if name.endswith("_pictures"):
        need_recognition_network()
    function, results = FUNCTIONS[name], []

    def recording(*arguments, **options):
        results.append(function(*arguments, **options))
        return results[-1]

    for alias in (alias for alias, same in FUNCTIONS.items() if same is function):
        monkeypatch.setattr(f"surpriselab.{alias}", recording)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), {}, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
    assert results
    for result in results:
        check_that_it_shows_briefly(result)


@pytest.mark.usefixtures("in_the_demo")
def test_the_manuals_worked_example_writes_only_its_study_and_its_report():
    before, names = set(Path().iterdir()), {}
    for block in re.findall(
        r"```python\n(.*?)```", (DOCS / "notebook.md").read_text(encoding="utf-8"), re.DOTALL
    ):
        exec(block, names)
    written = {path.name for path in set(Path().iterdir()) - before}
    assert written == {"rehearsal", "rehearsal.html", "rehearsal.json", "rehearsal_files"}
    assert names["figure"]._repr_png_().startswith(b"\x89PNG")
    assert (names["masking"]["made_hard"] > names["masking"]["made_easy"]).all()
    report = names["report"]
    assert report["behaviour"]["observers"] == 11 and report["retest"]["effect_found"]
    assert "Viewer" in report.path.read_text(encoding="utf-8")
    assert names["predicted"]["hit_rate"].between(0, 1).all()
    doh = names["gaze_scores"].table.set_index("model")["doh"]
    assert doh["integrated"] > doh["variance"]
    for value in names.values():
        check_that_it_shows_briefly(value)
