"""Checking that a name still stands for the stimulus that earlier sessions showed under it."""

from collections.abc import Mapping, Sequence

from ..study.record_formats import Entry
from ..study.session_names import SessionName
from ..study.sessions import Session


def changed_trial(
    name: SessionName,
    sessions: Sequence[Session],
    checksums: Mapping[str, str],
    name_key: str,
    checksum_key: str,
) -> tuple[Session, Entry] | None:
    """Return a planned trial whose stimulus is now another, by the `checksums` of today's stimuli.

    A session that resumes answers only to its own plan. A new one answers to the sessions that it is pooled with.
    In a merged study a name can stand for two stimuli, and either may go on being shown.
    """
    own = [session for session in sessions if session.name == name]
    earlier = [
        (session, trial)
        for session in own or [session for session in sessions if name.is_pooled_with(session.name)]
        for trial in session.plan["trials"]
        if trial[name_key] in checksums and not trial.get("practice")
    ]
    unchanged = {trial[name_key] for _, trial in earlier if trial[checksum_key] == checksums[trial[name_key]]}
    return next(((session, trial) for session, trial in earlier if trial[name_key] not in unchanged), None)
