"""The report's section on sessions that held a hit rate."""

from ...rsvp.thresholds import RUN_IN_SHARE, hold_summary, order_effect_p, staircases_of, threshold_table
from ..report import Block, DataTable, Plot, Section
from .design_plots import staircase_figure
from .parts import Part, ReportInputs, column_formats


def hold_part(inputs: ReportInputs) -> Part | None:
    """Give each person's threshold, and name those whom the ladder did not reach."""
    table = threshold_table(inputs.usable_trials)
    if table.empty:
        return None
    steps = [
        own["ladder_step"][own["target_present"]].to_numpy() for _, own in staircases_of(inputs.usable_trials)
    ]
    formats = column_formats(".1%", "hit_rate", "false_alarm_rate") | {"hold": ".0%", "mean_step": ".1f"}
    order_p = order_effect_p(inputs.usable_trials)
    summary = hold_summary(table, order_p)
    blocks: list[Block] = [
        summary,
        Plot(
            "staircases", staircase_figure(steps, list(table["reach"])), "Each staircase, target by target."
        ),
        DataTable(
            "thresholds",
            table,
            f"Each staircase, without the run-in: its first {RUN_IN_SHARE:.0%} of targets. The threshold is the mean "
            "masking that was shown, so more means that the person could take harder orders. It depends on how "
            "readily they say yes: read it beside their false alarms.",
            formats | {"threshold": "+.4f", "threshold_se": ".4f"},
            {"threshold_se": "standard error"},
        ),
    ]
    return Section("Thresholds", blocks), {"summary": summary, "order_p": order_p, "thresholds": table}
