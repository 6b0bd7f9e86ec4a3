"""The report's section on each observer's behaviour."""

from typing import Any

from ...rsvp.behaviour import exclusion_table, observer_table, performance
from ..report import Block, DataTable, Facts, Note, Plot, Section
from . import plots
from .parts import Part, ReportInputs, column_formats


def _facts(numbers: dict[str, Any], labels: dict[str, tuple[str, str]]) -> dict[str, str]:
    """Format the numbers that are not None. `labels` gives each one's label and format specification."""
    return {
        label: format(numbers[name], how)
        for name, (label, how) in labels.items()
        if numbers.get(name) is not None
    }


def behaviour_part(inputs: ReportInputs) -> Part:
    """Describe each observer, and the trials left out."""
    trials, account, notes = inputs.data.trials, inputs.account, inputs.numbers["notes"]
    observers, exclusions = observer_table(trials), exclusion_table(trials)
    observers.insert(1, "flag", [inputs.data.flags.get(name, "") for name in observers["subject"]])
    overall = {"observers": len(observers)} | performance(trials)
    for name in ("d_prime", "criterion"):  # pooling trials would understate them
        overall[name] = observers[name].dropna().mean() if observers[name].count() else None
    labels = {
        "observers": ("Observers", ","),
        "on_disk": ("Trials on disk", ","),
        "analysed": ("Analysed", ","),
        "hit_rate": ("Hits", ".1%"),
        "false_alarm_rate": ("False alarms", ".1%"),
        "d_prime": ("Mean d'", ".2f"),
    }
    blocks: list[Block] = [Facts(_facts(overall | account.record(), labels)), *map(Note, notes)]
    if overall["left_out"] < overall["trials"]:
        blocks.append(
            Plot("observers", plots.observers_figure(observers), "Each observer, over all conditions.")
        )
    formats = column_formats(".1%", "hit_rate", "false_alarm_rate")
    formats |= column_formats(".2f", "d_prime", "criterion")
    headings = {"d_prime": "d'", "median_rt_ms": "median RT (ms)", "median_hit_rt_ms": "of hits (ms)"}
    blocks.append(
        DataTable("observers", observers, "A positive criterion is a bias towards no.", formats, headings)
    )
    blocks.append(
        DataTable("exclusions", account.table(), "All that is on disk but not analysed, and why.")
        if account.left_out
        else "No trial was left out."
    )
    blocks.append("Every trial that could be read is in trials.csv, with your own columns.")
    return Section("Behaviour", blocks), overall | {
        "by_observer": observers,
        "exclusions": exclusions,
        "flagged": dict(inputs.data.flags),
    }
