"""Scripted participants, and ways to look at what a study holds."""

import itertools

from support.fake_display import FakeDisplay, willing
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.workflows import run_rsvp_session


def answering(keys, delay_flips=0):
    """A display whose participant gives these answers, each after a wait, and then presses Escape."""
    answers = itertools.chain.from_iterable([None] * delay_flips + [key] for key in keys)
    return FakeDisplay(participant=lambda text: next(answers, "escape") if willing(text) == "y" else "space")


def sit(study, subject="01", keys=None, *, sets=("set.csv",), delay_flips=0, **options):
    """Run an RSVP session with these answers; by default yes to the end."""
    display = answering(itertools.repeat("y") if keys is None else keys, delay_flips)
    paths = [study / "sets" / name for name in sets]
    return run_rsvp_session(paths, subject, study=study, display=display.opener, **options)


def record_folder(study, subject="01", task="rsvp"):
    return study / "sourcedata" / f"sub-{subject}" / "ses-1" / f"task-{task}"


def events_path(study, subject="01"):
    return study / f"sub-{subject}" / "ses-1" / "beh" / f"sub-{subject}_ses-1_task-rsvp_events.tsv"


def account_of(study, **options):
    """Return how many trials are on disk and analysed, and the sentences that name the rest."""
    account = load_rsvp_data(study, **options).account()
    return account.on_disk, account.analysed, " ".join(account.lines())


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
