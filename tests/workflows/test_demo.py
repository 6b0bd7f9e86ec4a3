import json

import pytest

from support.tutorial import run_command
from surpriselab.core.errors import InputError
from surpriselab.workflows import run_demo


def test_the_demo_ends_in_a_report_of_a_retest_that_keeps_its_promises(tmp_path, monkeypatch):
    monkeypatch.setattr("surpriselab.workflows.demo.run_mtv_demo", lambda *_, **__: ())  # it has its own test
    assert run_command("demo", "-o", tmp_path).strip().endswith(str(tmp_path / "report.html"))
    numbers = json.loads((tmp_path / "report.json").read_text())
    assert numbers["simulated"] and numbers["retest"]["effect_found"]
    assert [row["verdict"] == "missed" for row in numbers["retest"]["promises"]] == [False, False]


def test_the_demo_keeps_out_of_a_folder_in_use(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not empty. Give the demo a new folder"):
        run_command("demo", "-o", tmp_path)


def test_the_demo_of_another_version_is_set_aside_whole(tmp_path):
    (tmp_path / "demo.json").write_text('{"kind": "demo", "format_version": 1}')
    (tmp_path / "set.csv").write_text("another set")
    assert next(run_demo(tmp_path)).endswith("earlier-1")
    assert (tmp_path / "earlier-1" / "set.csv").read_text() == "another set"
    assert not (tmp_path / "set.csv").exists()
