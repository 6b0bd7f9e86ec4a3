import json

import numpy as np
import pandas as pd
import pytest

from surpriselab.analysis.reports.figures import new_figure, styled
from surpriselab.analysis.reports.report import DataTable, Facts, Note, Plot, Report, Section, write_report
from surpriselab.core.errors import InputError

MARKUP = "=<script>alert(1)</script> $\\oops$"


@styled()
def line_figure():
    figure, (axes,) = new_figure()
    axes.plot([0, 1], [0, 1])
    axes.set_title(MARKUP)
    return figure


def report_of(*blocks, simulated=False):
    numbers = {"rate": np.float32(0.5), "rows": pd.DataFrame({"x": [1.0, np.nan]})}
    return Report("Title", MARKUP, [Section("Part", blocks)], numbers, simulated)


def test_users_text_stays_text_and_simulated_data_is_marked_in_every_file(tmp_path):
    table = DataTable("rates", pd.DataFrame({"name": [MARKUP], "rate": [0.25]}), MARKUP, {"rate": ".1%"})
    blocks = (MARKUP, Note(MARKUP), Facts({MARKUP: MARKUP}), table, Plot("line", line_figure(), MARKUP))
    write_report(report_of(*blocks, simulated=True), tmp_path / "r.html", "test report", {})

    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    figure = (tmp_path / "r_files/line.svg").read_text(encoding="utf-8")
    assert "<script>" not in page + figure
    assert "25.0%" in page and "SIMULATED" in page and "SIMULATED" in figure
    assert (tmp_path / "r_files/rates.csv").read_text() == f"name,rate,simulated\n'{MARKUP},0.25,True\n"
    record = json.loads((tmp_path / "r.json").read_text())
    assert (record["simulated"], record["rate"], record["rows"]) == (True, 0.5, [{"x": 1.0}, {"x": None}])


def test_a_second_report_removes_only_its_own_stale_files(tmp_path):
    write_report(report_of(Plot("line", line_figure(), "")), tmp_path / "r.html", "test report", {})
    assert b"SIMULATED" not in (tmp_path / "r_files/line.svg").read_bytes()
    (tmp_path / "r_files/mine.csv").write_text("notes")
    write_report(report_of("Text."), tmp_path / "r.html", "test report", {})
    assert [path.name for path in (tmp_path / "r_files").iterdir()] == ["mine.csv"]


@pytest.mark.parametrize("name", ["r.html", "r.json", "r_files/rates.csv"])
def test_other_files_are_never_replaced(tmp_path, name):
    (tmp_path / "r_files").mkdir()
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="is not an earlier test report result"):
        write_report(report_of("Text."), tmp_path / "r.html", "test report", {})
    assert (tmp_path / name).read_text() == "{}"
