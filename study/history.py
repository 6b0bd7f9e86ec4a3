"""What happened in a session, from its journals, checked against its plan and its other files."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from .copies import CopiedTrial
from .journal import JOURNAL, JournalFile, merged, showing
from .record_formats import Entry

_FIRST_SITTING_WITHIN_S = 60  # of the plan, which is written just before it


class Problem(NamedTuple):
    """Trials on disk that cannot be used, and why. If it `blocks`, the session cannot resume until it is fixed."""

    n_trials: int
    reason: str
    blocks: bool = False


@dataclass
class History:
    """A session's sittings and trials, in order.

    Attributes
    ----------
    trials
        Each trial's entries, merged, with its `sitting`. A film that was resumed is there once for each `part`.
    n_begun
        The highest trial number in any of the session's files.
    n_done
        The trial after which a resumed session starts: `n_begun`, or one less if that is a film that is to go on.
    """

    sittings: list[Entry] = field(default_factory=list)
    trials: list[Entry] = field(default_factory=list)
    n_begun: int = 0
    n_done: int = 0
    problems: list[Problem] = field(default_factory=list)


def plan_id(plan: Entry) -> str:
    """Return a checksum of a plan's time and trials. It stays the same when a participant's ID is corrected."""
    content = json.dumps([plan["created"], plan["trials"]], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def read_history(
    plan: Entry, own_id: str, journals: list[JournalFile], copies: dict[int, CopiedTrial]
) -> History:
    """Merge a session's journals into one history, and list the problems found on the way.

    Only entries that belong to this plan, whose id is `own_id`, are kept. If a trial was shown twice, the
    first showing is kept. `copies` are the trials in the session's other files, against which the journals
    are checked.
    """
    history, showings, sittings, foreign = History(), {}, {}, set()
    for journal in journals:
        own = _own_part(journal, plan, own_id, copies)
        sittings = {(each.get("sitting_id"), each["at"]): each for each in own.sittings} | sittings
        for trial in own.trials:
            earlier = showings.get(showing(trial), trial)
            if "response" in earlier and "response" in trial and earlier["response"] != trial["response"]:
                reason = (
                    f"{journal.path.name} has another answer to trial {trial['trial']}, which is not used."
                )
                history.problems.append(Problem(0, reason))
            showings[showing(trial)] = merged(earlier, trial)
        newly_foreign = set(map(showing, journal.trials)) - set(map(showing, own.trials)) - foreign
        foreign |= newly_foreign
        history.problems += _journal_problems(journal, own, len(newly_foreign))
    history.sittings = sorted(sittings.values(), key=lambda sitting: sitting["number"])
    by_id = {sitting["sitting_id"]: sitting for sitting in history.sittings if "sitting_id" in sitting}
    first_showings: dict[tuple[int, int], Entry] = {}
    for trial in showings.values():
        sitting = by_id.get(str(trial.get("sitting_id")), trial["sitting"])
        first_showings.setdefault((trial["trial"], trial.get("part", 1)), trial | {"sitting": sitting})
    history.trials = [first_showings[key] for key in sorted(first_showings)]
    if n_repeated := len(showings) - len(first_showings):
        reason = "shown a second time, from another copy of the study. The first on record is analysed."
        history.problems.append(Problem(n_repeated, reason))
    on_disk = [(0, 1), *first_showings, *((number, copy.last_part) for number, copy in copies.items())]
    history.n_begun = history.n_done = min(max(on_disk)[0], len(plan["trials"]))
    if last := first_showings.get(max(on_disk)):
        last = plan["trials"][last["trial"] - 1] | last
        history.n_done -= bool(last.get("resumable") and last.get("interrupted", True))
    history.problems += _copy_problems(plan, history, journals, copies)
    return history


def unmatched_copies(journals: list[JournalFile], copies: dict[int, CopiedTrial]) -> list[int]:
    """Return the numbers of the copied trials that no journal holds."""
    trials = (trial for journal in journals for trial in journal.trials if trial["trial"] in copies)
    matched = {trial["trial"] for trial in trials if not copies[trial["trial"]].has_other_time(trial)}
    return sorted(copies.keys() - matched)


def _own_part(journal: JournalFile, plan: Entry, own_id: str, copies: dict[int, CopiedTrial]) -> JournalFile:
    """Return the part of a journal that belongs to this plan."""
    fits_without_id = _fits_without_id(journal, plan, copies)

    def is_own(entry: Entry) -> bool:
        tied = entry["plan_id"] == own_id if "plan_id" in entry else fits_without_id
        return tied and entry.get("trial", 0) <= len(plan["trials"])

    return JournalFile(
        journal.path, list(filter(is_own, journal.sittings)), list(filter(is_own, journal.trials))
    )


def _fits_without_id(journal: JournalFile, plan: Entry, copies: dict[int, CopiedTrial]) -> bool:
    """Tell whether entries of format 1, which have no plan id, belong to this plan.

    They do if their first sitting began just after the plan was written, and the events table agrees with
    them.
    """
    if plan["format_version"] > 1:
        return False
    starts = [each["at"] for each in journal.sittings if each["number"] == 1 and "plan_id" not in each]
    if "simulation" not in plan and not all(_follows_plan(start, plan) for start in starts):
        return False
    numbered = [trial for trial in journal.trials if trial["trial"] <= len(plan["trials"])]
    return not _mostly_contradicted([plan["trials"][one["trial"] - 1] | one for one in numbered], copies)


def _follows_plan(start: str, plan: Entry) -> bool:
    delay_s = datetime.fromisoformat(start).timestamp() - datetime.fromisoformat(plan["created"]).timestamp()
    return -1 < delay_s < _FIRST_SITTING_WITHIN_S  # a sitting's time is rounded down to a second


def _mostly_contradicted(trials: list[Entry], copies: dict[int, CopiedTrial]) -> bool:
    """Tell whether the events table seems to be another session's.

    A few rows may have been edited by hand, so at least half must differ in their sequence or response time.
    """
    for differs in (CopiedTrial.has_other_sequence, CopiedTrial.has_other_time):
        verdicts = [differs(copies[trial["trial"]], trial) for trial in trials if trial["trial"] in copies]
        if verdicts.count(True) >= max(verdicts.count(False), 1):
            return True
    return False


def _journal_problems(journal: JournalFile, own: JournalFile, n_foreign: int) -> list[Problem]:
    name, problems = journal.path.name, []
    if len(journal.trials) > len(own.trials) or len(journal.sittings) > len(own.sittings):
        reason = (
            f"{name} does not belong with this session.json. Was the same ID used on two computers? "
            "Restore the session's whole folder from one of them."
        )
        problems.append(Problem(n_foreign, reason, blocks=name == JOURNAL and not own.sittings))
    if journal.damaged_lines:
        first, *others = journal.damaged_lines
        lines = f"line {first}" + (f" and {len(others)} more" if others else "")
        problems.append(Problem(0, f"{name} is damaged at {lines}, as after a power cut. The rest was read."))
    return problems


def _copy_problems(
    plan: Entry, history: History, journals: list[JournalFile], copies: dict[int, CopiedTrial]
) -> list[Problem]:
    """List the trials on which the journals and the session's other files disagree."""
    unmatched, problems = set(unmatched_copies(journals, copies)), []
    recorded = {trial["trial"]: trial for trial in history.trials}
    planned = [trial | {"trial": n} | recorded.get(n, {}) for n, trial in enumerate(plan["trials"], start=1)]
    is_foreign = _mostly_contradicted(planned, copies)
    if different := unmatched & recorded.keys():
        reason = (
            "rows of events.tsv that differ from the journal. They were edited, or are another computer's "
            "session of the same name. Move that file out of the study, and `rsvp run` writes it again."
        )
        problems.append(Problem(len(different), reason, blocks=is_foreign))
    absent = unmatched - recorded.keys()
    absent |= {n for n in recorded.keys() & copies if copies[n].last_part > recorded[n].get("part", 1)}
    if absent:
        reason = (
            f"they are in the session's other files, but not in its {JOURNAL}. If you have a newer copy of the "
            "journal, put it beside this one as journal-2.jsonl."
        )
        problems.append(Problem(len(absent), reason, blocks=is_foreign))
    lost = set(range(1, max(recorded, default=0))) - recorded.keys() - copies.keys()
    if lost and "simulation" not in plan:  # simulated clips are not recorded in their order
        problems.append(Problem(0, f"{len(lost)} trial(s) were shown, but no file holds them any more."))
    return problems
