"""`rsvp run` and `rsvp simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import Seed, Workers, say
from .studies import (
    Observers,
    Pilot,
    SessionLabel,
    StudyOption,
    Subject,
    session_state,
    subject_range,
    terminal_confirmation,
)

if TYPE_CHECKING:
    import pandas as pd

    from ..analysis.rsvp.session_summary import RsvpSummary

app = typer.Typer()

Sets = Annotated[
    list[Path],
    typer.Argument(
        metavar="SET.csv...", help="One set, or several orderings of it, of which each is shown once."
    ),
]


Hold = Annotated[
    float | None,
    typer.Option(
        metavar="RATE", help="Hold each person at this hit rate, such as 0.7, by the pictures' order."
    ),
]


@app.command()
def run(
    sets: Sets,
    subject: Subject,
    session: SessionLabel = "1",
    study: StudyOption = None,
    pilot: Pilot = False,
    hold: Hold = None,
) -> None:
    """Run a participant, or resume their session. Escape saves and stops."""
    from ..workflows.rsvp_run import run_rsvp_session

    summary = run_rsvp_session(
        sets,
        subject,
        session=session,
        study=study,
        pilot=pilot,
        hold=hold,
        confirm_resume=terminal_confirmation(),
    )
    if summary is None:
        say("Stopped before the first trial. Nothing was recorded.")
    else:
        say(*_summary_lines(summary))


def _summary_lines(summary: "RsvpSummary") -> list[str]:
    from ..analysis.rsvp.thresholds import threshold_lines
    from ..study.rsvp.trial_columns import FOCUS_LOST

    trials = summary.trials
    is_focus_lost = trials["timing"] == FOCUS_LOST
    timed = trials[trials["timing"].notna() & ~is_focus_lost]
    d_prime = "needs trials of both kinds" if summary.d_prime is None else f"{summary.d_prime:.2f}"
    lines = [
        session_state(summary.name, summary.n_remaining, "trial"),
        f"Hits          {_share(summary.hits, summary.targets)}",
        f"False alarms  {_share(summary.false_alarms, summary.blanks)}",
        f"d'            {d_prime}",
        *_second_target_lines(trials[~trials["practice"] & ~trials["interrupted"] & ~is_focus_lost]),
        f"Late frames   {timed['late_frames'].sum()}, in {(timed['late_frames'] > 0).sum()} of {len(timed)} "
        "streams, counting practice",
        f"Bad timing    {_share(int((~timed['timing_ok']).sum()), len(timed))}, which analyses leave out",
    ]
    if is_focus_lost.any():
        lines.append(
            f"Focus lost    {is_focus_lost.sum()} (another window had the keyboard; not counted above)"
        )
    if trials["interrupted"].any():
        lines.append(f"Cut short     {trials['interrupted'].sum()} (marked, and not shown again)")
    lines += threshold_lines(summary.thresholds)
    return [*lines, *(f"Note: {note}" for note in summary.notes), f"Saved in {summary.events_path}"]


def _second_target_lines(trials: "pd.DataFrame") -> list[str]:
    if "second_response" not in trials:
        return []
    seen = trials[trials["target_present"] & trials["response"]]
    answers = (seen["second_response"][seen["second_target_present"] == kind] for kind in (True, False))
    hits, false_alarms = (_share(int(each.sum()), len(each)) for each in answers)
    return [f"T2 given T1   {hits}", f"T2 false alarms  {false_alarms}"]


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "no such trials"


@app.command()
def simulate(
    sets: Sets,
    observers: Observers,
    session: SessionLabel = "1",
    study: StudyOption = None,
    hold: Hold = None,
    masking_effect: Annotated[
        float, typer.Option(help="The d' lost to one standard deviation of masking; 0 for no effect.")
    ] = 0.4,
    hit_rate: Annotated[float, typer.Option(help="Averaged over observers and targets.")] = 0.6,
    false_alarm_rate: Annotated[float, typer.Option(help="The same for every observer.")] = 0.08,
    observer_sd: Annotated[float, typer.Option(help="The spread of observers' sensitivity, in d'.")] = 0.3,
    target_sd: Annotated[float, typer.Option(help="The spread of targets' difficulty, in d'.")] = 1.2,
    rate_effect: Annotated[
        float, typer.Option(help="The d' gained when the time for a picture doubles.")
    ] = 0,
    blink: Annotated[
        float, typer.Option(help="The d' that a second target loses, 250 ms after the first.")
    ] = 0,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Record simulated observers, for rehearsal and planning. Their data is marked as simulated."""
    from ..study.rsvp.observers import ObserverModel
    from ..workflows.rsvp_simulate import simulate_rsvp_sessions

    model = ObserverModel(
        hit_rate, false_alarm_rate, observer_sd, target_sd, masking_effect, rate_effect, blink
    )
    trials = simulate_rsvp_sessions(
        sets, observers, study=study, session=session, model=model, hold=hold, seed=seed, workers=workers
    )
    present, absent = (trials.loc[trials["target_present"] == kind, "response"] for kind in (True, False))
    say(
        f"SIMULATED: {len(trials):,} trials, by {subject_range(trials['subject'])}.",
        f"Hits          {_share(int(present.sum()), len(present))}",
        f"False alarms  {_share(int(absent.sum()), len(absent))}",
        *_second_target_lines(trials),
    )
    if hold:
        from ..analysis.rsvp.session_summary import usable_trials
        from ..analysis.rsvp.thresholds import hold_summary, order_effect_p, threshold_table

        held = usable_trials(trials)
        say(hold_summary(threshold_table(held), order_effect_p(held)))
