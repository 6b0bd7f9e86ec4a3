"""Exposure: how often a person had been shown a trial's target before, or its sequence if it has no target."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...core.files import natural_key
from ..record_formats import Entry
from ..session_names import SessionName
from ..sessions import Session


def own_sessions(sessions: Iterable[Session], name: SessionName) -> list[Session]:
    """Return the sessions of the same person. Pilots count too, since the person saw those pictures as well."""
    return [
        one for one in sessions if (one.name.subject, one.name.simulated) == (name.subject, name.simulated)
    ]


def views_so_far(sessions: Iterable[Session], name: SessionName) -> Counter[str]:
    """Count how often this person has been shown each `item`: a target, or a sequence without one."""
    return Counter(
        trial["item"] for session in own_sessions(sessions, name) for trial in begun_trials(session)
    )


def begun_trials(session: Session) -> list[Entry]:
    """Return the plan of each trial that the person saw, whether or not its answer survived."""
    return session.plan["trials"][: session.history().n_begun]


def recorded_exposures(trials: pd.DataFrame) -> pd.Series:
    """Return the exposure of each trial in a study, counted over all of a person's sessions.

    Sessions from two computers each began to count at 0, so the trials are counted again. The result is never
    less than a session recorded, since an earlier session may be missing from this study.
    """
    ordered = trials.fillna({"exposure": 0}).sort_values(["exposure", "sitting", "trial"], kind="stable")
    views = [ordered[column] for column in ("subject", "simulated", "item")]
    counted = ordered.groupby(views).cumcount()
    return (counted + (ordered["exposure"] - counted).groupby(views).cummax().clip(lower=0)).astype("int64")


def table_exposures(trials: pd.DataFrame) -> pd.Series:
    """Return the exposure of another program's trials: their `earlier_views`, or else a count by session and row."""
    if "session" in trials:
        trials = trials.iloc[np.argsort(session_ranks(trials["session"]).to_numpy(), kind="stable")]
    counted = trials.groupby(["subject", "source"]).cumcount()
    return (trials["earlier_views"].fillna(counted) if "earlier_views" in trials else counted).astype(int)


def session_ranks(sessions: pd.Series) -> pd.Series:
    """Number the sessions' labels in their natural order, in which 2 comes before 10."""
    labels = sessions.fillna("")
    return labels.map({name: index for index, name in enumerate(sorted(set(labels), key=natural_key))})
