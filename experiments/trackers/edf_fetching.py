"""Fetching the EDF files that a crash or a lost link left on an EyeLink's PC."""

from contextlib import closing
from pathlib import Path

from ...study.folder import Study
from ...study.sessions import read_sessions
from .eyelink_link import Link, unfetched
from .tracker import TrackerError


def fetch_missing_files(study: Study, subject: str | None) -> list[Path]:
    """Copy each EDF file that the study, or one participant, still lacks. Connect only if one is missing."""
    wanted = [
        (session, sitting)
        for session in read_sessions(study.root, "mtv")
        if subject is None or session.name.subject == subject.removeprefix("sub-")
        for sitting in unfetched(session)
    ]
    if not wanted:
        return []
    paths, problems = [], []
    with study.tracking(), closing(Link(study.settings.eyelink.address)) as link:
        link.close_file()
        for session, sitting in wanted:
            try:
                paths.append(link.fetch(session, sitting))
            except TrackerError as error:
                problems.append(f"{session.name}: {error}")
    if problems:
        raise TrackerError(f"Fetched {len(paths)} of {len(wanted)} files. {problems[0]}")
    return paths
