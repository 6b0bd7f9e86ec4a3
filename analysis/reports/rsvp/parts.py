"""What the parts of the RSVP report share: their input, their form and their number formats."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from ....modeling.rsvp.predictors.predictor import Predictor
from ....study.inclusion import Account
from ...rsvp.agreement import answer_matrix
from ...rsvp.behaviour import is_held, usable
from ...rsvp.data import RsvpData
from ..report import Note, Section

Part = tuple[Section, Any]  # a section of the page, and what the JSON file holds of it (None for nothing)


HELD = (
    "Every order was chosen to suit its observer, so the hits do not say how hard a sequence or an order is."
)


@dataclass(frozen=True)
class ReportInputs:
    """What a part is made from. `numbers` has the numbers of the parts before it, by name."""

    data: RsvpData
    predictor: Predictor | None
    seed: int
    numbers: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def account(self) -> Account:
        """How many trials were analysed, and why the others were not."""
        return self.data.account()

    @cached_property
    def usable_trials(self) -> pd.DataFrame:
        """The trials that count."""
        return usable(self.data.trials)

    @cached_property
    def unheld_trials(self) -> pd.DataFrame:
        """The usable trials whose order did not depend on earlier answers. Only they show what an order does."""
        return self.usable_trials[~is_held(self.usable_trials)]

    @cached_property
    def target_trials(self) -> pd.DataFrame:
        """Those of them that had a target."""
        return self.unheld_trials[self.unheld_trials["target_present"]]

    @cached_property
    def original_answers(self) -> pd.DataFrame:
        """The `answer_matrix` of the sequences with a target that were not reordered."""
        return answer_matrix(self.target_trials[self.target_trials["condition"] == "original"])


def absent(title: str, reason: str) -> Part:
    """Return a part that says why it is empty."""
    return Section(title, [Note(reason)]), {"reason": reason}


def column_formats(specification: str, *columns: str) -> dict[str, str]:
    return dict.fromkeys(columns, specification)
