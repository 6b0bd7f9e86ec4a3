"""The report's section on the attentional blink."""

from ....core.notebook import counted
from ....stimuli.rsvp.timing import BLINK_MS
from ...rsvp.blink import blink_test, lag_table, with_first_target
from ...rsvp.responses import naming_a_column
from ..report import Block, DataTable, Note, Plot, Section
from .design_plots import blink_figure
from .parts import Part, ReportInputs, absent, column_formats

_TITLE = "Attentional blink"
_HEADINGS = {
    "lag_ms": "ms",
    "t1_hit_rate": "T1",
    "t1_hits": "T1 hits",
    "t2_given_t1": "T2 given T1",
    "t2_false_alarm_rate": "T2 false alarms",
    "masking": "T1 masking",
    "second_masking": "T2 masking",
}


def blink_part(inputs: ReportInputs) -> Part | None:
    """Give T2 given T1 at each lag, and test for a blink."""
    usable = inputs.usable_trials
    if "second_response" not in usable:
        if "second_target_position" not in usable:
            return None
        cure = f"Name it with {naming_a_column('second_response')}."
        return absent(
            _TITLE, f"The streams had second targets, but there is no column second_response. {cure}"
        )
    if "lag" not in usable:
        return absent(
            _TITLE, "The lags are not known. Give the set, or a column lag or second_target_position."
        )
    trials = with_first_target(usable)
    lags = lag_table(trials)
    if lags.empty:
        return absent(_TITLE, "No trial with two targets has both answers.")
    test = blink_test(trials)
    formats = column_formats(
        ".1%", "t1_hit_rate", "t2_given_t1", "low", "high", "t2_false_alarm_rate", "swapped"
    )
    formats |= column_formats("+.4f", "masking", "second_masking") | {"lag_ms": ".0f"}
    varying = [
        name for name in lags.columns if name not in ("condition", "timing") or lags[name].nunique() > 1
    ]
    blocks: list[Block] = [
        test["summary"],
        Plot(
            "blink",
            blink_figure(lags),
            "Hits for the second target (T2), among the trials in which the first (T1) was found, with 95% intervals. "
            "The band is where a blink is expected: {} to {} ms after T1.".format(*BLINK_MS),
        ),
        DataTable(
            "blink",
            lags,
            "Each lag. T2 false alarms are from streams in which T1 was found and a decoy stood at that lag. If "
            "masking differs between lags, so may hits, without any blink. Reordering can equate it."
            + (" Swapped: both categories were named, but in the wrong order." if "swapped" in lags else ""),
            formats,
            _HEADINGS,
            varying,
        ),
    ]
    if n_unanswered := int(usable["second_response"].isna().sum()):
        blocks.insert(1, Note(f"This leaves out {counted(n_unanswered, 'trial')} without a second answer."))
    return Section(_TITLE, blocks), test | {"lags": lags}
