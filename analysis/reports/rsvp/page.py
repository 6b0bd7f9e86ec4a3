"""The RSVP report: the list of its parts, and the numbers that it returns."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from ....core.arguments import argument
from ....core.errors import InputError
from ....core.files import name_of
from ....core.notebook import Brief, marked
from ....modeling.rsvp.hit_rates import predictor_for
from ....modeling.rsvp.predictors.predictor import Predictor, PredictorSource
from ...rsvp.data import RsvpData
from ...rsvp.tidy_trials import tidy_table
from ..report import Report
from .answers_section import categories_part, roc_part
from .behaviour_section import behaviour_part
from .blink_section import blink_part
from .difficulty_section import SEEN_ONCE, difficulty_part
from .hold_section import hold_part
from .levels_section import levels_part
from .methods import methods_part
from .parts import Part, ReportInputs
from .predictor_section import predictor_part
from .retest_section import retest_part
from .surprise_section import surprise_part
from .viewer import viewer_part

# The page's sections in order, under the keys of their numbers in the JSON file. A part that returns None is left out.
PARTS: dict[str, Callable[[ReportInputs], Part | None]] = {
    "behaviour": behaviour_part,
    "hits_by": levels_part,
    "roc": roc_part,
    "categories": categories_part,
    "blink": blink_part,
    "hold": hold_part,
    "difficulty": difficulty_part,
    "surprise": surprise_part,
    "retest": retest_part,
    "predictor": predictor_part,
    "viewer": viewer_part,
    "methods": methods_part,
}


def rsvp_report(data: RsvpData, predictor: Predictor | None, seed: int) -> Report:
    """Run every analysis, and return the page."""
    inputs = ReportInputs(data, predictor, seed)
    inputs.numbers.update(notes=[*inputs.account.lines(), *data.notes], account=inputs.account.record())
    sections = []
    for name, make_part in PARTS.items():
        if part := make_part(inputs):
            section, numbers = part
            sections.append(section)
            if numbers is not None:
                inputs.numbers[name] = numbers
    simulated = data.simulated or bool(predictor and predictor.simulated)
    return Report(
        "RSVP report",
        name_of(data.source),
        sections,
        inputs.numbers,
        simulated,
        {"trials": tidy_table(data.listing)},
    )


def report_predictor(source: PredictorSource, data: RsvpData, *, include_simulated: bool) -> Predictor:
    """Read the predictor that a report is to check, refusing one that does not suit its data."""
    if data.picture_problem:
        raise InputError(f"{data.source}: {argument('predictor')} needs the pictures. {data.picture_problem}")
    predictor = predictor_for(source, list(data.sequences.values()))
    if predictor.simulated and not data.simulated and not include_simulated:
        raise InputError(
            f"{predictor.label}: was trained on simulated observers. "
            f"To use it here, add {argument('include_simulated', True)}."
        )
    return predictor


def _promise_line(row: dict[str, Any]) -> str:
    line = "{condition}: predicted {predicted:.1%}, observed {observed:.1%}".format_map(row)
    if row["low"] is not None:
        line += (
            f", an error of {100 * row['low']:+.1f} to {100 * row['high']:+.1f} points by its 95% interval"
        )
    return f"{line} ({row['verdict']})."


class RsvpReport(Brief, dict[str, Any]):
    """What `report_rsvp` returns: a dictionary of the numbers in the report's JSON file. `path` is its page."""

    def __init__(self, numbers: dict[str, Any], path: Path) -> None:
        dict.__init__(self, numbers)
        self.path = path

    @property
    def findings(self) -> list[str]:
        """The main results, a sentence each."""
        behaviour, classes, account = self["behaviour"], self["difficulty"], self["account"]
        rates = {"hits": behaviour["hit_rate"], "false alarms": behaviour["false_alarm_rate"]}
        overall = (
            f"Observers: {behaviour['observers']}. "
            f"Trials: {account['on_disk']:,}, of which {account['analysed']:,} analysed"
            + "".join(f"; {name} {rate:.1%}" for name, rate in rates.items() if rate is not None)
        )

        lines = [
            marked(f"{overall}.", simulated=self["simulated"]),
            self.get("hits_by", {}).get("rate", {}).get("summary"),
            *(self.get(name, {}).get("summary") for name in ("blink", "hold")),
            self.get("blink", {}).get("reason"),
            classes.get("reason")
            or "Sequences: {hard} hard, {intermediate} intermediate, {easy} easy.".format(**classes),
            SEEN_ONCE if classes.get("most_observers") == 1 else None,
            self["surprise"].get("reason"),
            self["retest"].get("summary"),
            *(_promise_line(row) for row in self["retest"].get("promises", [])),
        ]
        return list(dict.fromkeys(filter(None, lines)))  # two sections may be empty for one reason

    def _summary(self) -> str:
        return "\n".join([str(self.path), *self.findings])

    def _main_table(self) -> pd.DataFrame:
        return pd.DataFrame(self["retest"].get("conditions") or self["behaviour"]["by_observer"]).round(3)
