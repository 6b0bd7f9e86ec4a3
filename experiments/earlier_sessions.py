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
    """Return an earlier session and trial whose stimulus has changed since, or None if there is none.

    `checksums` describe today's stimuli, by name. `name_key` and `checksum_key` say where a planned trial
    holds its stimulus's name and checksum.

    A resumed session is compared only with its own plan. A new one is compared with the sessions that it will
    be analysed with. In a merged study one name can stand for two stimuli, and then either is accepted.
    """
    own = [session for session in sessions if session.name == name]
    pooled = [session for session in sessions if name.is_pooled_with(session.name)]
    earlier = [
        (session, trial)
        for session in own or pooled
        for trial in session.plan["trials"]
        if trial[name_key] in checksums and not trial.get("practice")
    ]
    unchanged = {trial[name_key] for _, trial in earlier if trial[checksum_key] == checksums[trial[name_key]]}
    return next(((session, trial) for session, trial in earlier if trial[name_key] not in unchanged), None)
