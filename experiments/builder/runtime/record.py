"""Each trial's row among the experiment's data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .data_file import FIRST_COLUMNS, save_rows
from .errors import CannotRun
from .plan import Plan

_TRIAL_COLUMNS = {*FIRST_COLUMNS, "question", "picture_ms", "blank_ms"} - {"participant", "session"}


class Record:
    """Fills in the rows of `experiment`, which is Builder's `thisExp`, and saves them."""

    def __init__(self, experiment: Any, task: Mapping, plan: Plan, *, is_pilot: bool) -> None:
        self._experiment, self._task, self._n_begun = experiment, task, plan.n_begun
        self._path = Path(f"{experiment.dataFileName}.csv")
        self._row: dict[str, object] = {}
        self._answers: Mapping[str, Any] = {}
        self._info = experiment.extraInfo  # the dialog's fields, which Builder puts in every row
        if taken := sorted(self._info.keys() & _TRIAL_COLUMNS):
            raise CannotRun(
                f"The dialog's field '{taken[0]}' would overwrite a column of the data. "
                "Rename it in the experiment's settings."
            )
        self._info.update(
            participant=plan.participant or "pilot",
            session=plan.session,
            pilot=int(is_pilot),
            latin_square_row=plan.group,
        )

    def begin(self, conditions: Mapping[str, Any]) -> None:
        """Save that a trial is about to be shown, so that it is not shown again after a crash."""
        # The names are not in the conditions file, where PsychoPy would turn 001 into 1, and run [text] as code.
        sequence = self._task["sequences"][str(int(conditions["sequence_number"]))]
        self._answers = self._task["answers"][sequence["answers"]]
        self._n_begun += 1
        # Keep hold of the row: a loop that is added within a trial would move `thisExp` on to another.
        self._row = self._experiment.thisEntry
        self._row.update({**conditions, **self._info, **sequence["columns"], "trial": self._n_begun})
        self.save()

    def add_timing(self, columns: Mapping[str, object]) -> None:
        """Add what `Schedule.timing_columns` found."""
        self._row.update(columns, timing_ok=int(columns["timing"] in self._task["analysed_verdicts"]))

    def add_answer(self, key: str, response_ms: float, *, focus_lost: bool) -> str:
        """Save the answer, and return the feedback that it would get."""
        answer = self._answers[key]
        self._row.update(answer["columns"], response_ms=round(response_ms, 3), focus_lost=int(focus_lost))
        if focus_lost:  # the other window may have covered the pictures
            self._row["timing_ok"] = 0
        self.save()
        return answer["feedback"]

    def finish(self) -> None:
        """Save that the session has reached its end, with any questionnaire after the trials."""
        self._experiment.thisEntry.update(self._info, finished=1)
        self._row = self._experiment.thisEntry
        self.save()

    def save(self) -> None:
        """Write all rows so far to the disk."""
        # PsychoPy must know the columns too, for its .psydat file.
        known = self._experiment.dataNames
        known += [name for name in self._row if name not in known and name not in self._info]
        # Builder adds a row for each routine outside a loop, even if that recorded nothing.
        rows = [
            row for row in self._experiment.getAllEntries() if row.keys() - self._info.keys() - {"piloting"}
        ]
        save_rows([{**row, **self._info} for row in rows], self._path)
