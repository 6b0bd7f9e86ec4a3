"""The report's section on hits by position, rate and the lab's own columns."""

from typing import Any

import pandas as pd

from ....core.labels import listed
from ...rsvp.breakdowns import MOST_LEVELS, design_levels, own_levels, rate_effect, rates_by
from ..report import Block, DataTable, Note, Plot, Section
from .design_plots import levels_figure
from .parts import Part, ReportInputs, column_formats

_MOST_PANELS = 9


def levels_part(inputs: ReportInputs) -> Part | None:
    """Give the hits at each level of whatever varies between trials, and test the effect of rate."""
    trials, data = inputs.usable_trials, inputs.data
    own = dict(own_levels(trials, data.listing[data.own_columns]))
    columns = design_levels(trials) | {name: levels for name, levels in own.items() if levels is not None}
    tables = {name: rates_by(trials, levels) for name, levels in columns.items()}
    numbers: dict[str, Any] = {"columns": tables}
    blocks: list[Block] = []
    if rate := rate_effect(trials):
        numbers["rate"] = rate
        blocks.append(rate["summary"])
    if tables:
        rows = pd.concat(tables, names=["column", None]).reset_index(level=0).reset_index(drop=True)
        rates = ["hit_rate", "low", "high", "false_alarm_rate"]
        blocks += [
            Plot(
                "hits_by",
                levels_figure(dict(list(tables.items())[:_MOST_PANELS])),
                "Hits with 95% intervals, which treat observers and targets as samples. Levels may differ in more "
                "than their name, so only an effect of rate is tested.",
            ),
            DataTable(
                "hits_by",
                rows.astype(dict.fromkeys([*rates, "d_prime"], float)),
                f"The numbers of each level. A column of more than {MOST_LEVELS} numbers is cut into quarters.",
                column_formats(".1%", *rates) | {"d_prime": ".2f"},
                {"d_prime": "d'", "blank_trials": "without a target"},
            ),
        ]
    if too_many := [name for name, levels in own.items() if levels is None]:
        blocks.append(
            Note(f"Only trials.csv has these columns, which have too many levels: {listed(too_many)}.")
        )
    return (Section("Hits by position, rate and more", blocks), numbers) if blocks else None
