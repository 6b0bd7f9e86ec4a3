"""`surpriselab rsvp make`, `score`, `reorder` and `show`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..stimuli.rsvp.timing import SEQUENCE_LENGTH
from .common import Output, Scheduler, Seed, Workers, parse_durations, parse_size, parse_spans, say
from .rsvp_pictures import RecognitionModel
from .rsvp_results import SIMULATED_PREDICTOR, PredictorFile

if TYPE_CHECKING:
    import pandas as pd

    from ..modeling.rsvp.predictors.predictor import Predictor

app = typer.Typer()

SetFile = Annotated[Path, typer.Argument(metavar="SET.csv", help="An RSVP set.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a different set of the same name.")]


@app.command()
def make(
    targets: Annotated[
        Path, typer.Option(help="A folder of photos with an animal. Subfolders are categories.")
    ],
    distractors: Annotated[Path, typer.Option(help="A folder of photos without one.")],
    n_sequences: Annotated[int, typer.Option("--sequences", "-n", help="How many sequences.")],
    output: Output,
    length: Annotated[int, typer.Option(metavar="N", help="Pictures in each sequence.")] = SEQUENCE_LENGTH,
    positions: Annotated[
        str | None,
        typer.Option(metavar="A-B", help="Where the target may be.", show_default="the middle half"),
    ] = None,
    present: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of sequences with a target.")
    ] = 0.5,
    picture_ms: Annotated[
        str | None,
        typer.Option(
            metavar="MS,...", help="How long a picture stays. Several are mixed.", show_default="the study's"
        ),
    ] = None,
    blank_ms: Annotated[float, typer.Option(metavar="MS", help="A blank screen after each picture.")] = 0,
    lags: Annotated[
        str | None,
        typer.Option(metavar="A-B", help="Add a second target, this many pictures later: 1-8, or 1,3,8."),
    ] = None,
    second_targets: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Photos for the second target.", show_default="--targets"),
    ] = None,
    second_present: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The share of first targets that get a second.", show_default="--present"
        ),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels.", show_default="384x256 or 256x384")
    ] = None,
    difficulty: Annotated[
        Literal["balanced", "easy", "medium", "hard"] | None,
        typer.Option(
            help="Balance targets' recognisability over positions, after choosing the easy, medium or hard ones."
        ),
    ] = None,
    check_distractors: Annotated[
        bool, typer.Option("--check-distractors", help="Point out distractors that seem to hold an animal.")
    ] = False,
    recognition_model: RecognitionModel = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Make a set of sequences, and a practice set, from two folders of photos."""
    from ..workflows.rsvp_make import make_rsvp_set

    size_px = None if size is None else parse_size(size)
    made = make_rsvp_set(
        targets,
        distractors,
        n_sequences,
        output,
        length=length,
        positions=parse_spans(positions, "--positions"),
        present=present,
        picture_ms=parse_durations(picture_ms, "--picture-ms"),
        blank_ms=blank_ms,
        lags=parse_spans(lags, "--lags"),
        second_targets=second_targets,
        second_present=second_present,
        size_px=size_px,
        difficulty=difficulty,
        check_distractors=check_distractors,
        recognition_model=recognition_model,
        seed=seed,
        overwrite=overwrite,
        workers=workers,
    )
    n_targets = sum(sequence.target is not None for sequence in made)
    say(
        f"{len(made.sequences)} sequences, {n_targets} with a target from {targets}: {made.path}",
        f"Their pictures, {made.size_px[0]}x{made.size_px[1]} px: {output.with_name(made.picture_folder.name)}",
    )
    if made.practice_path:
        say(f"A practice set: {made.practice_path}")
    say(*made.notes)


@app.command()
def score(
    set_file: SetFile,
    output: Output,
    predictor: PredictorFile = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure how strongly each sequence masks its target, and predict its hit rate."""
    from ..workflows.rsvp_score import score_rsvp_set

    scores = score_rsvp_set(set_file, output, predictor=predictor, workers=workers, scheduler=scheduler)
    masking = scores["masking"]
    say(f"Scored {masking.count()} sequences: {output}")
    if masking.count():
        say(
            f"Masking runs from {masking.min():+.4f} (easy) to {masking.max():+.4f} (hard), mean {masking.mean():+.4f}."
        )
    if masking.hasnans:
        say(
            f"{masking.isna().sum()} sequences have neither a target nor a decoy_position, and so no masking."
        )
    if "second_target_position" in scores:
        say(*_by_lag(scores.dropna(subset="second_target_position"), "masking", "second_masking"))
    if predictor and "hit_rate_note" in scores:
        say(*scores["hit_rate_note"].dropna().unique())
    if predictor and scores["hit_rate"].count():
        if scores["predictor_simulated"].any():
            say(SIMULATED_PREDICTOR)
        if scores["predictor_has_skill"].all():
            hit_rates = scores["hit_rate"]
            say(f"Predicted hit rates run from {hit_rates.min():.0%} to {hit_rates.max():.0%}.")
        else:
            say(
                "No skill: this predictor does not reliably beat the base rate, so its hit rates tell you nothing."
            )


@app.command()
def reorder(
    set_file: SetFile,
    output: Output,
    to: Annotated[
        Literal["easy", "hard"] | None,
        typer.Option(
            case_sensitive=False, help="Put the target above both flankers' surprise (easy), or below both."
        ),
    ] = None,
    masking: Annotated[
        float | None, typer.Option(help="Bring both sides of every sequence to this masking.")
    ] = None,
    hit_rate: Annotated[
        float | None, typer.Option(help="Bring every sequence to this hit rate, such as 0.4.")
    ] = None,
    predictor: PredictorFile = None,
    trust_predictor: Annotated[
        bool,
        typer.Option(
            "--trust-predictor", help="Use the predictor even where held-out data did not support it."
        ),
    ] = False,
    side: Annotated[
        Literal["forward", "backward"] | None,
        typer.Option(
            case_sensitive=False, help="Work on the flanker before (forward) or after, and hold the other."
        ),
    ] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="contrast,luminance", help="Keep these around the target as in random orders."),
    ] = None,
    condition: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to call the new orders.", show_default="from the goal"),
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Reorder each sequence around its target, to a chosen difficulty. An interrupted run resumes."""
    from ..workflows.rsvp_reorder import reorder_rsvp_set

    result = reorder_rsvp_set(
        set_file,
        output,
        to=to,
        masking=masking,
        hit_rate=hit_rate,
        predictor=predictor,
        trust_predictor=trust_predictor,
        side=side,
        match=match or (),
        condition=condition,
        seed=seed,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
    )
    outcomes = result.outcomes
    resumed = f" ({result.n_resumed} resumed from an earlier run)" if result.n_resumed else ""
    say(f"Reordered {len(outcomes)} sequences{resumed}: {output}")
    if any(sequence.second_target for sequence in result):
        lags = [(sequence.second_target and sequence.lag) or math.nan for sequence in result]
        say(*_by_lag(outcomes.assign(lag=lags), "masking_after", "second_masking_after"))
    else:
        say(
            (
                "Mean masking went from {masking_before:+.4f} to {masking_after:+.4f} "
                "(forward {forward_masking_before:+.4f} to {forward_masking_after:+.4f}, "
                "backward {backward_masking_before:+.4f} to {backward_masking_after:+.4f})."
            ).format_map(outcomes.mean())
        )
    if result.predictor:
        say(*_prediction_lines(result.predictor, outcomes.dropna(subset="hit_rate"), trusted=trust_predictor))
    if missed := outcomes["out_of_reach"].sum():
        instead = (
            "have the most extreme masking that was found"
            if to and not match
            else "got as close as they could"
        )
        with_target = outcomes["out_of_reach"][[each.target is not None for each in result]].sum()
        say(
            f"The goal was out of reach for {missed} ({with_target} with a target): they {instead}, "
            "and are marked out_of_reach."
        )
    say(*result.audit.lines())


def _by_lag(table: "pd.DataFrame", first: str, second: str) -> list[str]:
    """Give the mean of two columns of masking at each lag, and how many sequences missed any goal."""
    lines = ["Mean masking of the first target and of the second, in the sequences that have both:"]
    for lag, rows in table.groupby(table["lag"].astype("Int64")):
        missed = (
            f" ({rows['out_of_reach'].sum()} of {len(rows)} out of reach)" if "out_of_reach" in rows else ""
        )
        lines.append(f"  lag {lag:2}: {rows[first].mean():+.4f}, {rows[second].mean():+.4f}{missed}")
    return lines


def _prediction_lines(predictor: "Predictor", outcomes: "pd.DataFrame", *, trusted: bool) -> list[str]:
    """Say how the predicted hit rates changed, and how far the predictor can be trusted."""
    from ..modeling.rsvp.predictors.predictor import UNTESTED

    lines = [SIMULATED_PREDICTOR] if predictor.simulated else []
    if not predictor.order_matters and not trusted:
        return [
            *lines,
            "The predictor found no effect of order, so it promises no change.",
        ]
    if len(outcomes):
        before, after = outcomes[["hit_rate_before", "hit_rate"]].mean()
        lines.append(
            f"The goal is met for {(~outcomes['out_of_reach']).sum()} of the {len(outcomes)} with a target. "
            f"Their mean predicted hit rate went from {before:.0%} to {after:.0%}."
        )
    if not predictor.order_matters:
        lines.append("Held-out data did not confirm that order matters.")
    return [*lines, UNTESTED]


@app.command()
def show(
    set_files: Annotated[list[Path], typer.Argument(metavar="SET.csv...", help="A set and its reorderings.")],
    output: Output,
    sequence: Annotated[
        str | None, typer.Option(help="Draw this sequence's film strips, in place of the sets' averages.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Draw surprise around the target, as a .png, .svg or .pdf file."""
    from ..workflows.rsvp_show import show_rsvp_sets

    show_rsvp_sets(set_files, output, sequence=sequence, workers=workers)
    say(f"The figure: {output}")
