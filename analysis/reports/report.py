"""A report: one self-contained page, with its numbers as JSON, its tables as CSV and its figures as SVG."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from ...core.errors import InputError
from ...core.files import PathLike, atomic_path, write_json
from ...core.partials import remove_abandoned
from ...core.results import check_output, provenance, read_record
from ...core.tables import plain, table_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_ON_PAGE = 200
_ROWS_UNFOLDED = 25


@dataclass(frozen=True)
class Note:
    """A caveat, or the reason why something is absent."""

    text: str


@dataclass(frozen=True)
class Facts:
    """Headline numbers, as label: formatted value."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class DataTable:
    """A table, shown on the page and written as `name`.csv.

    `formats` gives a column a format specification such as ".1%"; `headings` gives it a title on the page.
    If there are `page_columns`, the page shows only those.
    """

    name: str
    rows: pd.DataFrame
    caption: str
    formats: Mapping[str, str] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)
    page_columns: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A figure, shown on the page and written as `name`.svg."""

    name: str
    figure: "Figure"
    caption: str


@dataclass(frozen=True)
class Widget:
    """A file in analysis/reports/templates, rendered with `data`."""

    template: str
    data: Mapping[str, Any]


Block = str | Note | Facts | DataTable | Plot | Widget


@dataclass(frozen=True)
class Section:
    """A titled part of the page. A plain string is a paragraph; all text is escaped."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """A page's content. `numbers` may hold arrays and data frames; they become the JSON file.

    `other_tables` are written as CSV files, but are not on the page.
    """

    title: str
    subtitle: str
    sections: Sequence[Section]
    numbers: Mapping[str, Any]
    simulated: bool = False
    other_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


def check_report_output(path: PathLike, kind: str) -> Path:
    """Refuse a path where the page, its JSON or its folder would replace anything but an earlier report."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page. Give a name that ends in .html.")
    record_path = path.with_suffix(".json")
    for target in (path, record_path, *_folder(path).glob("*.csv"), *_folder(path).glob("*.svg")):
        check_output(target, kind, record_path=record_path)
    return path


def write_report(report: Report, path: PathLike, kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Write REPORT.html, REPORT.json and REPORT_files/, and return what the JSON holds."""
    path = check_report_output(path, kind)
    record_path, folder = path.with_suffix(".json"), _folder(path)
    files = _exported_files(report)
    record = plain(
        provenance(kind, settings) | {"simulated": report.simulated, **report.numbers, "files": list(files)}
    )
    page = _page(report, record, files)
    earlier = read_record(record_path, kind).get("files", []) if _has_content(record_path) else []
    for place in (path.parent, folder):
        remove_abandoned(place)
    with ExitStack() as written:  # no old file is replaced until all the new ones are written
        written.enter_context(atomic_path(path)).write_text(
            page, encoding="utf-8", errors="backslashreplace", newline="\n"
        )
        for name, content in files.items():
            written.enter_context(atomic_path(folder / name, sync=False)).write_bytes(content)
        write_json(record_path, record)
    for stale in folder.glob("*"):
        if stale.name in earlier and stale.name not in files:
            stale.unlink(missing_ok=True)
    return record


def _folder(path: Path) -> Path:
    return path.with_name(f"{path.stem}_files")


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _exported_files(report: Report) -> dict[str, bytes]:
    files = {}
    blocks = [block for section in report.sections for block in section.blocks]
    for block in (*blocks, *(DataTable(name, rows, "") for name, rows in report.other_tables.items())):
        if isinstance(block, DataTable):
            marked = report.simulated and "simulated" not in block.rows
            rows = block.rows.assign(simulated=True) if marked else block.rows
            files[f"{block.name}.csv"] = table_text(rows).encode()
        elif isinstance(block, Plot):
            from .figures import figure_bytes

            files[f"{block.name}.svg"] = figure_bytes(block.figure, simulated=report.simulated)
    return files


def _page(report: Report, record: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        embedded=lambda name: base64.b64encode(files[name]).decode(),
        shown=_shown,
        columns=_columns,
        cells=_cells,
    )
    return environment.get_template("report.html").render(
        report=report, record=record, rows_on_page=_ROWS_ON_PAGE, rows_unfolded=_ROWS_UNFOLDED
    )


def _shown(table: DataTable) -> DataTable:
    """Return what the page shows of a table: its first rows, less any empty column."""
    rows = table.rows.head(_ROWS_ON_PAGE)
    if table.page_columns:
        rows = rows.filter(list(table.page_columns))
    return replace(table, rows=rows.loc[:, (rows.notna() & (rows.astype(str) != "")).any() | rows.empty])


def _columns(table: DataTable) -> list[tuple[str, bool]]:
    """Return each column's heading, and whether it holds numbers."""
    numeric = table.rows.select_dtypes("number").columns
    return [
        (table.headings.get(name, name.replace("_", " ")), name in numeric) for name in table.rows.columns
    ]


def _cells(table: DataTable) -> list[list[str]]:
    return [
        [_cell(value, table.formats.get(name)) for name, value in row.items()] for row in plain(table.rows)
    ]


def _cell(value: Any, specification: str | None) -> str:
    if value is None:
        return "\u2013"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return format(value, specification or (",.0f" if abs(value) >= 100 else ".3g"))
    return format(value, specification or ",") if isinstance(value, int) else str(value)
