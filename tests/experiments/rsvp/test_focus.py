"""Trials during which another window had the keyboard."""

import itertools

import pandas as pd
import pytest

from support.fake_display import FakeDisplay, willing
from support.lab import new_study, write_set
from support.sessions import account_of, events_path
from surpriselab.workflows import run_rsvp_session


@pytest.fixture
def study(tmp_path):
    write_set(new_study(tmp_path) / "sets", 4)
    return tmp_path


def run(study, lose_when):
    """Lose the focus once, and click on the window after it has said so for a second. Return what else was seen."""
    notices, seen_while_away = itertools.count(), []

    def watch(display):
        if display.focus.is_away:
            seen_while_away.append(display.pixels is not None)
        elif not display.focus.n_losses and lose_when(display):
            display.focus.lose()

    def participant(text):
        if "Click on this one" in text:
            return display.focus.gain() if next(notices) == 60 else "n"
        return willing(text)

    display = FakeDisplay(participant=participant, watch=watch)
    summary = run_rsvp_session(study / "sets" / "set.csv", "01", study=study, display=display.opener)
    assert next(notices) == 61
    assert summary.targets + summary.blanks == summary.trials["timing_ok"].sum()
    return summary.trials, seen_while_away


def asks(display):
    return bool(display.shown) and str(display.shown[0]).startswith("Animal?")


@pytest.mark.parametrize("lose_when", [lambda display: display.pixels is not None, asks])
def test_the_trial_is_marked_and_left_out_with_that_reason(study, lose_when):
    trials, _ = run(study, lose_when)
    assert trials["timing"].tolist() == ["focus_lost", "ok", "ok", "ok"] and trials["response"].all()
    assert pd.read_csv(events_path(study), sep="\t")["timing"].tolist() == trials["timing"].tolist()
    on_disk, analysed, reasons = account_of(study)
    assert (on_disk, analysed) == (4, 3) and "another window had the keyboard" in reasons


def test_no_trial_starts_while_the_focus_is_away(study):
    was_asked = []
    trials, seen_while_away = run(
        study, lambda display: was_asked.append(asks(display)) or (any(was_asked) and not display.shown)
    )
    assert set(trials["timing"]) == {"ok"} and not any(seen_while_away)
