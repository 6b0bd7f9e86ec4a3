import gzip
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surpriselab.core import tables
from surpriselab.core.tables import table_text
from surpriselab.study import InputError, read_table

CLEAN = "name,x_px,seen\nZoë,1.5,yes\nNA,1234.25,no\n007,,\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def written_and_read(content, required=("name", "x_px"), name="table.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name, required)

    return written_and_read


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte order mark"),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="Excel's Unicode text"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("cp1252"), id="Windows"),
        pytest.param(CLEAN.replace("\n", "\r"), id="old Mac"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(
            "sep=;\nname;x_px;seen\nZoë;1,5;WAHR\nNA;1.234,25;FALSCH\n007;#N/A;\n", id="German Excel"
        ),
        pytest.param('name,x_px,seen\nZoë,1.5,1\nNA,"1,234.25",0\n007\n', id="thousands, and a short row"),
        pytest.param(
            'Study 1, "pilot\n\n Name , X px ,SEEN,,\n\nZoë , 1.5,Yes,,\n,,\nNA,1234.25,N\n007,n/a,\n',
            id="typed",
        ),
        pytest.param(CLEAN.replace("NA,", "name,x_px,seen\nNA,"), id="two files joined"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    table = read(content)
    assert table.text("name").tolist() == ["Zoë", "NA", "007"]
    np.testing.assert_array_equal(table.numbers("x_px"), [1.5, 1234.25, np.nan])
    assert table.booleans("seen").tolist() == [True, False, pd.NA]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_few_accents_among_many_codes_are_kept(read, encoding):
    rows = "Fuë Bölî-Duçmâlö,1\n" + "set_pictures/gravel_114_8527c78a3a.png,0.0142569745\n" * 3
    assert read(f"name,x_px\n{rows}".encode(encoding)).text("name").iloc[0] == "Fuë Bölî-Duçmâlö"


def test_the_table_is_found_on_any_sheet_of_a_workbook(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["read me"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"name": [7], "x_px": [1.5]}).to_excel(
            book, sheet_name="Data", startrow=2, startcol=1, index=False
        )
    table = read_table(tmp_path / "book.xlsx", ["name", "x_px"])
    assert table.cells.to_dict("index") == {4: {"name": "7", "x_px": "1.5"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("name,x\na,1\n", "no column 'x_px'. Its header seems to be: 'name', 'x'"),
        ("name,x_px\na,1\n\nb,wide\n", "row 4: x_px is 'wide'; expected a number"),
        ("name,x_px\na,inf\n", "row 2: x_px is 'inf'; expected a number"),
        ('name,x_px\na,"1,234"\n', "row 2: x_px is '1,234', whose comma could mark decimals or thousands"),
        ("name,x_px\na,1,5\n", "row 2: more cells than the header has"),
        ("name,x_px,X_PX\na,1,2\n", "two different columns are named 'x_px'"),
        ('name,x_px\n"a,1\n', "Check its quotation marks"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).numbers("x_px")


@pytest.mark.parametrize("stray", [" ", "a note"])
@pytest.mark.parametrize("place", ["XFD1048576", "XFD1", "D2"])
def test_a_stray_cell_far_from_a_workbooks_table_does_no_harm(tmp_path, place, stray):
    book = openpyxl.Workbook()
    for row in (["name", "x_px"], ["a", 1.5], [7.0, "#DIV/0!"]):
        book.active.append(row)
    book.active[place] = stray
    book.save(tmp_path / "book.xlsx")
    cells = read_table(tmp_path / "book.xlsx", ["name"]).cells[["name", "x_px"]]
    assert cells.to_dict("index") == {2: {"name": "a", "x_px": "1.5"}, 3: {"name": "7", "x_px": ""}}


@pytest.mark.parametrize("unit", ["rows", "cells"])
def test_a_table_with_too_many_rows_or_cells_is_refused(tmp_path, unit):
    (tmp_path / "table.csv").write_text("a,b\n" + "1,2\n" * 5)
    assert len(read_table(tmp_path / "table.csv", most_rows=5, most_cells=10)) == 5
    with pytest.raises(InputError, match=f"more than the limit of 4 {unit}"):
        read_table(tmp_path / "table.csv", **{f"most_{unit}": 4})


def test_a_file_past_the_limit_is_refused_even_when_packed(read, monkeypatch):
    monkeypatch.setattr(tables, "LIMIT_MB", 1)
    large = (CLEAN * 30_000).encode()
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        read(large)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(gzip.compress(large), name="table.csv.gz")


@given(st.lists(st.text("=+-@'\",;é名 a1\n", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_text_comes_back_as_it_went_and_never_runs_as_a_formula(read, names):
    table = read(table_text(pd.DataFrame({"name": names, "x_px": -1.5})))
    assert table.text("name").tolist() == names
    stored = pd.read_csv(table.path, dtype={"name": str}, keep_default_na=False)
    is_number = stored["name"].str.fullmatch("[+-],?1[1,]*")
    assert not stored["name"][~is_number].str.match("[=+@-]").any()
    assert (stored["x_px"] == -1.5).all()


@given(
    st.binary(max_size=40) | st.text('name,x_p;\t"\r\n1.-\0', max_size=60).map(str.encode),
    st.sampled_from([b"", b"name,x_px\n"]),
)
def test_any_bytes_give_numbers_or_a_clear_error(read, noise, header):
    for name in ("table.csv", "table.xlsx", "table.gz"):
        with suppress(InputError):
            assert read(header + noise, name=name).numbers("x_px").dtype == float


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n10.000;0,5\n10.002;1\n", [10000, 10002]),
        ("a\tb\n10,000\t0.5\n10,002\t1\n", [10000, 10002]),
        ("a;b\n10.000;0.5\n10.002;1\n", [10, 10.002]),
        ("a\tb\n10,000\t0,5\n10,002\t1\n", [10, 10.002]),
        ("a;b\n1.234.567;1\n1.234;1\n", [1234567, 1234]),
        ("a;b\n1.25;0,5\n1.234;1\n", [1.25, 1.234]),
    ],
)
def test_a_column_in_doubt_follows_the_rest_of_the_table(tmp_path, text, expected):
    (tmp_path / "table.csv").write_text(text)
    assert read_table(tmp_path / "table.csv", ["a"]).numbers("a").tolist() == expected


def test_points_that_could_be_thousands_are_refused_between_semicolons(tmp_path):
    (tmp_path / "table.csv").write_text("a;b\n12;1\n10.002;1\n")
    with pytest.raises(
        InputError, match="row 3: a is '10.002', whose point could mark decimals or thousands"
    ):
        read_table(tmp_path / "table.csv", ["a"]).numbers("a")
