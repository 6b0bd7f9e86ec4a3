"""A row for each trial, out of the tables that PsychoPy Builder, jsPsych and OpenSesame write."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ...core.tables import MISSING, Table, column_key

# A column that only Builder, jsPsych or OpenSesame writes.
_SOFTWARE_COLUMN = re.compile(r".*\.this(n|trialn)|thisrow\.t|.*\.keys|trial_index|internal_node_id|count_.+")


def is_from_software(table: Table) -> bool:
    """Tell whether a table has a row for each screen, and so rows that are no trials."""
    return any(_SOFTWARE_COLUMN.fullmatch(str(key)) for key in table.cells)


def with_plain_cells(table: Table, columns: Sequence[str]) -> Table:
    """Unwrap Builder's lists of one item, such as `['y']`, and empty the cells that say `undefined`."""
    cells = {
        column_key(name): table.text(name)
        .str.replace(r"^\[u?'?([^,']*)'?\]$", r"\1", regex=True)
        .replace("undefined", "")
        for name in columns
    }
    return replace(table, cells=table.cells.assign(**cells))


def has_value(table: Table, column: str) -> pd.Series:
    """Tell which cells of a column are neither empty nor one of the words in `MISSING`."""
    return ~table.text(column).str.lower().isin(MISSING)


def with_columns_joined(table: Table, columns: Sequence[str]) -> Table:
    """Merge several columns into the first of them, as when each block has a keyboard component of its own."""
    joined = table.text(columns[0])
    for column in columns[1:]:
        is_taken, values = ~joined.str.lower().isin(MISSING), table.text(column)
        clashes = is_taken & has_value(table, column) & (values != joined)
        if clashes.any():
            table.fail(
                clashes.idxmax(), f"{column} and another of {', '.join(columns)} differ. Name only one."
            )
        joined = joined.mask(~is_taken & (values != ""), values)
    return replace(table, cells=table.cells.assign(**{column_key(columns[0]): joined}))


def answer_keyboards(table: Table, answers: Sequence[str]) -> list[str]:
    """Return Builder's keyboards that hold the answers; none if two of them answer the same trial.

    A keyboard with other keys than `answers`, such as the space bar after a break, counts only if it is the only one.
    """
    used = [key for key in map(str, table.cells) if key.endswith(".keys") and (table.text(key) != "").any()]
    answering = [
        key for key in used if table.text(key)[has_value(table, key)].str.lower().isin(answers).all()
    ]
    keyboards = answering or used
    if not keyboards:
        return []
    answers_per_row = sum(has_value(table, key) for key in keyboards)
    return keyboards if answers_per_row.max() <= 1 else []  # pyright: ignore


def without_other_screens(table: Table, identity: Sequence[str], answer: str) -> Table:
    """Keep only the answered rows, where software wrote one for each screen (fixation, pictures, question).

    Successive rows belong to one trial if they agree in the `identity` columns, which name the sequence and
    who saw it. If none of a trial's rows is answered, the last one is kept.
    """
    names, answered = table.cells[list(map(column_key, identity))], has_value(table, answer)
    run = (names != names.shift()).any(axis=1).cumsum()
    n_answers = answered.groupby(run).sum()
    # In Builder's `.keys`, a second answer is never to another question: that would have its own column.
    if not column_key(answer).endswith(".keys") and (n_answers > 1).mean() > 0.5:
        table.fail(
            (answered & (answered.groupby(run).cumsum() > 1)).idxmax(),
            "a second answer to the sequence of the row above. If it is to another question, delete such rows. "
            "If the sequence was shown again, number the showings in a column 'trial'.",
        )
    is_last = run != run.shift(-1)
    return replace(table, cells=table.cells[answered | (is_last & ~answered.groupby(run).transform("any"))])
