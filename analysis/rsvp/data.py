"""The trials of an RSVP analysis, from a study or from tables, joined to the sequences that were shown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd

from ...core.arguments import argument
from ...core.files import readable
from ...core.labels import label_key
from ...core.notebook import counted
from ...core.table_headers import column_key
from ...core.tables import TableSource, source_folder, source_path
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import PROMISED_TIMING, RsvpSet
from ...stimuli.rsvp.timing import PAPER_RATE_HZ, Timing
from ...stimuli.rsvp_sets import SetSources, given_sets
from ...study.folder import is_study
from ...study.inclusion import (
    Account,
    Inclusion,
    LeftOut,
    exclusions,
    inclusion_notes,
    observer_names,
    trial_faults,
)
from ...study.participants import read_groups
from ...study.rsvp.exposure import session_ranks, table_exposures
from ...study.rsvp.rates import are_alike
from ...study.rsvp.trial_columns import DESIGN_TRIAL_COLUMNS
from ...study.study_frames import study_of
from . import table_sequences
from .builder_data import check_pictures_were_shown, find_export
from .exported_trials import check_sequences_were_shown, check_trials_are_distinct, is_exported
from .response_folder import read_responses
from .responses import ResponseFormat
from .shown_sequences import sets_on_disk, shown_sequences
from .study_trials import StudyTrials, read_study_trials
from .table_designs import check_all_timed, with_sets_design, with_timing
from .tidy_trials import described_sequences, trial_listing, with_sequence_columns
from .timings import trial_timings

_BY_DEFAULT = Inclusion()
_ANALYSED = ("subject", "sequence", "source", "condition", "target_present", "response", "rt_ms", "exposure")
_DESIGN = ("session", "target_position", *DESIGN_TRIAL_COLUMNS, "question")


@dataclass(frozen=True)
class RsvpData:
    """Trials, and what is known of their sequences.

    Attributes
    ----------
    source
        The study or table, for messages.
    trials
        A row for each trial of the observers who are included: `subject`, `sequence`, `source`, `condition`,
        `target_present`, `response`, `rt_ms`, `exposure` (earlier views of the target), `visit` (the person's earlier
        sessions), `trial` (if trials were numbered), `hit_rate` and `hit_rate_before` (what the set promised, and
        predicted for the original), `simulated`, `picture_ms`, `blank_ms`, and `exclusion` (why it does not count, or
        empty). Where they are known, it also has `target_position` and the other `DESIGN_TRIAL_COLUMNS`. Its index is
        that of `listing`.
    listing
        A row for every trial that could be read, with the user's own columns, and in `left_out` any reason.
    own_columns
        Which columns of `listing` are the user's own.
    unread
        The records and files that gave no row.
    sequences
        Those that were shown and whose pictures are known, by name.
    picture_problem
        Why the pictures cannot be analysed, if they cannot.
    sessions
        The plans of a study's sessions, with their settings and screens.
    rt_from_first_picture
        Whether response times are known to count from the first picture. Other software may count from the question.
    flags, excluded
        What is doubtful about some of the observers in `trials`, and why the user left others out.
    """

    source: Path
    trials: pd.DataFrame
    listing: pd.DataFrame
    own_columns: list[str]
    unread: Sequence[LeftOut]
    sequences: dict[str, RsvpSequence]
    picture_problem: str | None
    notes: list[str]
    sessions: Sequence[dict[str, Any]] = ()
    rt_from_first_picture: bool = False
    flags: Mapping[str, str] = field(default_factory=dict)
    excluded: Mapping[str, str] = field(default_factory=dict)

    @property
    def simulated(self) -> bool:
        """Whether any of the observers who are included is simulated."""
        return bool(self.trials["simulated"].any())

    @cached_property
    def timings(self) -> pd.Series:
        """The `Timing` of each of `trials`."""
        return trial_timings(self.trials)

    @cached_property
    def timing(self) -> Timing:
        """The commonest timing."""
        return Counter(self.timings).most_common(1)[0][0]

    @property
    def n_other_trials(self) -> int:
        """How many trials on disk are not among `trials`, apart from practice, pilots, simulations and `excluded`."""
        others = self.listing.drop(self.trials.index)
        marks = others[~others["subject"].isin(list(self.excluded))].filter(
            ["practice", "pilot", "simulated"]
        )
        return int((~marks.fillna(False).any(axis=1)).sum()) + sum(each.trials for each in self.unread)

    def account(self, further_reasons: pd.Series | None = None) -> Account:
        """Count every trial. `further_reasons` leave out more of `trials`, for an analysis that cannot use all."""
        reasons = self.listing["left_out"]
        if further_reasons is not None:
            reasons = reasons.mask(reasons == "", further_reasons.reindex(reasons.index))
        return Account.of("trial", self.listing["subject"], reasons, self.unread)


def load_rsvp_data(
    data: TableSource,
    sets: SetSources = (),
    *,
    inclusion: Inclusion = _BY_DEFAULT,
    layout: ResponseFormat | None = None,
) -> RsvpData:
    """Read a study, an exported experiment, a table or a folder of tables, with the sets that were shown."""
    shown = given_sets(sets, check_pictures=False)
    if (folder := source_folder(data)) and is_study(folder):
        return _load_study(read_study_trials(folder), shown, inclusion)
    if export := find_export(data):
        loaded = _load_tables(
            export.data, shown or export.sets(), inclusion, layout, check_pictures=not shown
        )
        return replace(loaded, notes=[*loaded.notes, *export.unfinished(loaded.listing, loaded.trials.index)])
    study = study_of(data)
    if study is None or not isinstance(data, pd.DataFrame):
        return _load_tables(data, shown, inclusion, layout)
    recorded = read_study_trials(study)
    if layout in (None, ResponseFormat()) and (chosen := recorded.as_in(data)):
        return _load_study(chosen, shown, inclusion)
    recorded.check_marks_kept(data)
    shown = shown or sets_on_disk([session for session, _ in recorded.survey.sessions])
    loaded = _load_tables(data, shown, inclusion, layout)
    note = (
        f"The data frame is read as a table of its own, with {counted(len(data), 'row')}. "
        f"The study that it came from has {counted(len(recorded.trials), 'trial')}."
    )
    return replace(loaded, notes=[note, *loaded.notes])


def _load_study(recorded: StudyTrials, sets: Sequence[RsvpSet], inclusion: Inclusion) -> RsvpData:
    survey, entries = recorded.survey, recorded.entries
    users_names = list(filter(DESIGN_TRIAL_COLUMNS.__contains__, recorded.edited_columns))
    trials = recorded.trials.drop(columns=users_names).rename(
        columns={"source_sequence": "source", "response_ms": "rt_ms"}
    )
    trials = with_timing(trials, PAPER_RATE_HZ)
    reasons = _exclusions(trials, inclusion, recorded.left_out, recorded.source)
    entries = [entry for entry, reason in zip(entries, reasons, strict=True) if not reason]
    found, index = shown_sequences(entries, sets), trials.index[reasons == ""]
    own_columns = found.own_columns.set_axis(index).combine_first(trials[recorded.own_columns])
    own_columns = own_columns.assign(**{name: recorded.trials[name] for name in recorded.edited_columns})
    notes = []
    if "group" not in own_columns and (groups := read_groups(entries[0][0].root, None, notes)):
        own_columns["group"] = trials["subject"].map(groups)
    included = found.facts.set_axis(index).join(trials.drop(columns=found.facts.columns, errors="ignore"))
    # A trial that is left out must not take the masking of another sequence that has its name.
    is_other = trials["sequence"].isin(included["sequence"]) & ~trials["fingerprint"].isin(
        included["fingerprint"]
    )
    trials["sequence"] = trials["sequence"].mask(is_other, trials["sequence"] + " (another version)")
    tables = _tables(included, trials, reasons, own_columns, notes)
    sessions = {session.name: session.plan for session, _ in entries}
    notes = [*inclusion_notes(included), *survey.unfinished(sessions), *found.notes, *notes]
    return RsvpData(
        recorded.source,
        *tables,
        recorded.left_out,
        found.sequences,
        found.picture_problem,
        notes,
        list(sessions.values()),
        rt_from_first_picture=True,
    )


def _load_tables(
    source: TableSource,
    sets: Sequence[RsvpSet],
    inclusion: Inclusion,
    layout: ResponseFormat | None,
    *,
    check_pictures: bool = False,
) -> RsvpData:
    responses = read_responses(source, layout)
    trials = responses.trials.assign(
        sequence=table_sequences.named_as_in_sets(responses.trials["sequence"], sets)
    )
    path, exported = source_path(source), is_exported(responses.own_columns)
    if check_pictures:
        check_pictures_were_shown(trials, responses.own_columns, sets)
    if exported:
        check_trials_are_distinct(path, trials, responses.own_columns)
    if (
        (exported or study_of(source))
        and "exposure" in responses.own_columns
        and "earlier_views" not in trials
    ):
        trials["earlier_views"] = pd.to_numeric(responses.own_columns["exposure"], errors="coerce")
    trials = as_given = with_sets_design(trials, sets)
    is_timed = bool(inclusion.rate_hz or {"picture_ms", "blank_ms", "rate_hz"} & set(trials))
    trials = with_timing(trials, inclusion.rate_hz or PAPER_RATE_HZ)
    reasons = _exclusions(trials, inclusion, responses.left_out, path)
    notes = [*responses.notes, *inclusion_notes(trials[reasons == ""])]
    included = table_sequences.completed(trials[reasons == ""], sets, notes)
    if not inclusion.rate_hz:
        check_all_timed(as_given[reasons == ""], path)
    sources = (
        trials["sequence"].map(included.groupby("sequence")["source"].first()).fillna(trials["sequence"])
    )
    # A target seen in a pilot or in practice counts as earlier exposure, although those trials are left out.
    seen = trials.assign(source=included["source"].combine_first(sources), subject=observer_names(trials))
    included["exposure"] = table_exposures(seen)
    own_columns = responses.own_columns.combine_first(
        table_sequences.own_columns_of_sets(trials["sequence"], sets)
    )
    analysed, listing, own_names = _tables(included, trials, reasons, own_columns, notes)
    if not is_timed:  # the paper's rate is only assumed
        listing = listing.drop(columns=["picture_ms", "blank_ms", "rate_hz"])
    names = set(included["sequence"])
    sequences = {
        name: pair[0] for name, pair in table_sequences.sequences_by_name(sets).items() if name in names
    }
    picture_problem = _missing_picture(sequences)
    if exported and not picture_problem:
        check_sequences_were_shown(path, trials, responses.own_columns, sequences)
    timings = included.groupby("sequence")[["picture_ms", "blank_ms"]].first().to_dict("index")
    sequences = {name: replace(one, **cast(Any, timings[name])) for name, one in sequences.items()}
    return RsvpData(
        path,
        analysed,
        listing,
        own_names,
        responses.left_out,
        sequences,
        picture_problem,
        notes,
        rt_from_first_picture=responses.from_export,
    )


def _exclusions(
    trials: pd.DataFrame, inclusion: Inclusion, unread: Sequence[LeftOut], source: Path
) -> pd.Series:
    reasons = exclusions(trials, inclusion)
    if (reasons != "").all():
        raise Account.of("trial", trials["subject"], reasons, unread).refusal(source, "Check the path.")
    return reasons


def _tables(
    included: pd.DataFrame,
    trials: pd.DataFrame,
    reasons: pd.Series,
    own_columns: pd.DataFrame,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the `trials`, `listing` and `own_columns` of an `RsvpData`."""
    included = included.assign(
        subject=observer_names(included),
        condition=included["condition"].map(label_key),
        exclusion=trial_faults(included),
        visit=_visits(included),
        hit_rate=_promises_at_their_timing(included, own_columns, notes),
        hit_rate_before=_numbers(own_columns, "hit_rate_before"),
        simulated=included["simulated"].fillna(False) if "simulated" in included else False,
    ).astype({"target_present": bool, "rt_ms": float, "simulated": bool})
    analysed = included[[*_ANALYSED, "visit", "hit_rate", "hit_rate_before", "simulated", "exclusion"]]
    analysed = analysed.join(included.filter(_DESIGN).dropna(axis=1, how="all"))
    analysed["trial"] = included["trial"] if "trial" in included else _numbers(own_columns, "trial")
    every_trial = pd.concat([included, trials[reasons != ""]]).sort_index()
    listing, own_names = trial_listing(
        every_trial, reasons.mask(reasons == "", included["exclusion"]), own_columns
    )
    return analysed.sort_values("exposure", kind="stable"), listing, own_names


def _promises_at_their_timing(trials: pd.DataFrame, own_columns: pd.DataFrame, notes: list[str]) -> pd.Series:
    """Return each trial's promised `hit_rate`, if its pictures stayed as long as the promise assumed."""
    promised_ms, rates = (
        _numbers(own_columns, PROMISED_TIMING)[trials.index],
        trials["hit_rate"].astype(float),
    )
    is_void = rates.notna() & promised_ms.notna()
    is_void[is_void] = ~promised_ms[is_void].combine(trials["picture_ms"][is_void], are_alike).astype(bool)
    if is_void.any():
        notes.append(
            f"The set promised hit rates for pictures of {promised_ms[is_void].iloc[0]:.4g} ms. In "
            f"{counted(int(is_void.sum()), 'trial')} they were shown for another time, so those test no promise."
        )
    return rates.mask(is_void)


def with_masking(data: RsvpData) -> RsvpData:
    """Add the targets and their masking to `listing`, and the masking to `trials`, if the pictures are here."""
    if data.picture_problem:
        return data
    described = described_sequences(data.sequences)
    trials = data.trials.join(described.filter(like="masking"), on="sequence")
    return replace(data, trials=trials, listing=with_sequence_columns(data.listing, described))


def _visits(trials: pd.DataFrame) -> pd.Series | int:
    """Count how many of a person's sessions come before each trial's."""
    if "session" not in trials:
        return 0
    return session_ranks(trials["session"]).groupby(trials["subject"]).rank(method="dense").astype(int) - 1


def _numbers(own_columns: pd.DataFrame, name: str) -> pd.Series:
    """Read one of the user's own columns as numbers. Where it is absent, or holds text, they are NaN."""
    headings = [heading for heading in own_columns.columns if column_key(heading) == name]
    cells = own_columns[headings[0]] if headings else pd.Series(index=own_columns.index)
    return pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce").astype(float)


def _missing_picture(sequences: dict[str, RsvpSequence]) -> str | None:
    if not sequences:
        return f"No set was given. Name the sets that were shown with {argument('sets')}."
    for picture in dict.fromkeys(picture for each in sequences.values() for picture in each.pictures):
        if not picture.is_file():
            return f"{readable(picture.name)}: no such file. Put it back where the set says that it is."
    return None
