"""How results show themselves: in a few lines when printed, and with their main table in a notebook."""

import html
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN, _COLUMNS_SHOWN = 14, 16


class Brief:
    """A result that prints briefly. A dataclass that inherits this needs `repr=False`."""

    def _summary(self) -> str:
        """Say what this is, in a line or a few."""
        raise NotImplementedError

    def _main_table(self) -> "pd.DataFrame | None":
        """Return the table that a notebook shows below the summary, if there is one."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary()}>"

    def _repr_html_(self) -> str:
        summary = html.escape(self._summary()).replace("\n", "<br>")
        heading, table = f"<p><b>{type(self).__name__}</b>: {summary}</p>", self._main_table()
        if table is None:
            return heading
        return heading + table.to_html(max_rows=_ROWS_SHOWN, max_cols=_COLUMNS_SHOWN, index=False, na_rep="")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun: `1 trial`, `2,000 trials`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def marked(summary: str, *, simulated: bool) -> str:
    """Put the mark of simulated data before a summary."""
    return f"SIMULATED. {summary}" if simulated else summary


def with_notes(summary: str, n_notes: int) -> str:
    """Point to a result's notes, which say what was left out, if it has any."""
    return f"{summary}; see {counted(n_notes, 'note')} in .notes" if n_notes else summary
