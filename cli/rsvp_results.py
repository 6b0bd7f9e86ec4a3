"""`surpriselab rsvp report`, `train` and `plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..core.errors import InputError
from ..study.rsvp.trial_columns import QuestionKind
from .common import Output, Scheduler, Seed, Workers, say
from .rsvp_pictures import RecognitionModel

if TYPE_CHECKING:
    from ..analysis.rsvp.responses import ResponseFormat

app = typer.Typer()

Data = Annotated[
    Path, typer.Argument(help="A study, an exported experiment, a table of responses, or a folder of tables.")
]
Sets = Annotated[
    list[Path] | None,
    typer.Option(
        "--set",
        metavar="SET.csv",
        help="A set that was shown; repeat for each. A study or an export knows its own.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="OURS=YOURS", help="Name a column, as in response=key_resp.keys; repeat for each."
    ),
]
Yes = Annotated[
    list[str] | None, typer.Option(metavar="VALUE", help="A response that means yes, such as a key.")
]
No = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="A response that means no.")]
IncludeSimulated = Annotated[
    bool, typer.Option("--include-simulated", help="Mix simulated observers with people.")
]
IncludePilot = Annotated[bool, typer.Option("--include-pilot", help="Also analyse pilot sessions.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Leave out this observer; repeat for each.")
]
ExcludeFlagged = Annotated[
    bool,
    typer.Option("--exclude-flagged", help="Leave out observers at chance, reversed or impossibly fast."),
]
RateHz = Annotated[
    float | None,
    typer.Option(
        help="Pictures a second: which trials to analyse, or a table's rate.",
        show_default="the commonest and those mixed with it, or 20",
    ),
]
AllRates = Annotated[
    bool, typer.Option("--all-rates", help="Pool all rates, also those that no session mixed.")
]
Question = Annotated[
    QuestionKind | None,
    typer.Option(help="Analyse the sessions that asked this.", show_default="the commonest"),
]
PredictorFile = Annotated[
    Path | None, typer.Option("--predictor", metavar="P", help="A predictor from `rsvp train`.")
]

SIMULATED_PREDICTOR = (
    "SIMULATED: this predictor was trained on simulated observers, and says nothing about people."
)


def _layout(columns: list[str] | None, yes: list[str] | None, no: list[str] | None) -> "ResponseFormat":
    """Turn --column, --yes and --no into a workflow's `layout` argument."""
    from ..analysis.rsvp.responses import ResponseFormat

    names: dict[str, list[str]] = {}
    for ours, _, yours in (text.partition("=") for text in columns or ()):
        if not yours:
            raise InputError(f"--column {ours}: write it as OURS=YOURS, such as response=key_resp.keys.")
        names.setdefault(ours.strip(), []).append(yours)
    return ResponseFormat(names, yes or (), no or ())


@app.command()
def report(
    data: Data,
    output: Output,
    sets: Sets = None,
    predictor: PredictorFile = None,
    columns: Columns = None,
    yes: Yes = None,
    no: No = None,
    include_simulated: IncludeSimulated = False,
    include_pilot: IncludePilot = False,
    exclude: Exclude = None,
    exclude_flagged: ExcludeFlagged = False,
    rate_hz: RateHz = None,
    all_rates: AllRates = False,
    question: Question = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Analyse behaviour, surprise and any re-test, on one web page."""
    from ..workflows.rsvp_report import report_rsvp

    numbers = report_rsvp(
        data,
        output,
        sets=sets or (),
        predictor=predictor,
        layout=_layout(columns, yes, no),
        include_simulated=include_simulated,
        include_pilot=include_pilot,
        exclude=exclude or (),
        exclude_flagged=exclude_flagged,
        rate_hz=rate_hz,
        all_rates=all_rates,
        question=question,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
    say(*numbers["notes"], *numbers.findings, f"The report: {output}")


@app.command()
def train(
    data: Data,
    output: Output,
    sets: Sets = None,
    network: Annotated[
        bool, typer.Option("--network", help="Run the paper's networks, and keep one.")
    ] = False,
    inputs: Annotated[
        Literal["surprise", "contrast", "combined"],
        typer.Option(help="With --network: the kept one's inputs."),
    ] = "surprise",
    layers: Annotated[int, typer.Option(min=2, max=3, help="With --network: the kept one's layers.")] = 3,
    target_known: Annotated[
        bool,
        typer.Option(
            "--target-known/--target-unknown",
            help="With --network: whether the kept one is told where the target is.",
        ),
    ] = True,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="With --network: runs of each network.")] = 25,
    recognisability: Annotated[
        bool, typer.Option("--recognisability", help="Also learn from how plain each animal is by itself.")
    ] = False,
    recognition_model: RecognitionModel = None,
    columns: Columns = None,
    yes: Yes = None,
    no: No = None,
    include_simulated: IncludeSimulated = False,
    include_pilot: IncludePilot = False,
    exclude: Exclude = None,
    exclude_flagged: ExcludeFlagged = False,
    rate_hz: RateHz = None,
    all_rates: AllRates = False,
    question: Question = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn to predict each sequence's hit rate, and test that on held-out targets."""
    from ..analysis.reports.rsvp.predictor_section import headline_scores, lead_sentence
    from ..modeling.rsvp.predictors.paper import RUNS, Variant
    from ..modeling.rsvp.predictors.predictor import UNTESTED
    from ..workflows.rsvp_train import train_rsvp_predictor

    if recognition_model is not None:
        recognisability = True
    variant = Variant(inputs, layers, target_known)
    if not network and (variant != Variant() or runs != RUNS):
        raise InputError(
            "--inputs, --layers, --target-unknown and --runs describe the paper's network. Add --network."
        )
    trained = train_rsvp_predictor(
        data,
        output,
        sets=sets or (),
        network=variant if network else None,
        runs=runs,
        recognition_model=_recognition_model(recognition_model) if recognisability else None,
        layout=_layout(columns, yes, no),
        include_simulated=include_simulated,
        include_pilot=include_pilot,
        exclude=exclude or (),
        exclude_flagged=exclude_flagged,
        rate_hz=rate_hz,
        all_rates=all_rates,
        question=question,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
    predictor = trained.predictor
    say(*trained.notes)
    if predictor.simulated:
        say(SIMULATED_PREDICTOR)
    say(
        predictor.verdict,
        *(f"  {label}: {value}" for label, value in headline_scores(predictor.validation).items()),
        lead_sentence(predictor.validation),
    )
    if predictor.surprise_verdict:
        say(predictor.surprise_verdict)
    if predictor.order_matters:
        say(UNTESTED)
    say(
        f"The predictor: {output}",
        f"Its scores and figures: {trained.report_path}",
    )


def _recognition_model(folder: str | None) -> str:
    from ..modeling.recognition.download import DEFAULT_MODEL

    return DEFAULT_MODEL if folder in (None, DEFAULT_MODEL) else str(Path(folder).resolve())


@app.command()
def plan(
    sets: Annotated[
        list[Path] | None, typer.Argument(metavar="[SET.csv...]", help="The sets of the re-test.")
    ] = None,
    predictor: PredictorFile = None,
    hit_rates: Annotated[
        list[float] | None,
        typer.Option("--hit-rate", help="In place of sets: one for each condition, such as 0.4."),
    ] = None,
    targets: Annotated[
        int | None, typer.Option(min=1, help="How many targets each observer sees.", show_default="the sets'")
    ] = None,
    contrast: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="A B", help="The two conditions to tell apart.", show_default="the furthest apart"
        ),
    ] = None,
    power: Annotated[float, typer.Option(help="The chance of finding their difference that you want.")] = 0.8,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Also write the table here.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Find how many observers a re-test needs, by simulation."""
    from ..workflows.rsvp_plan import plan_retest

    found = plan_retest(
        sets or (),
        output,
        predictor=predictor,
        hit_rates=hit_rates or (),
        targets=targets,
        contrast=contrast or (),
        power=power,
        seed=seed,
        workers=workers,
    )
    expected = ", ".join(f"{name} {rate:.0%}" for name, rate in found.hit_rates.items())
    row = "  {observers:3} observers: found in {power:.0%} of {studies} simulated studies"
    if found.observers:
        advice = f"Run {found.observers} observers. If the effect is smaller than expected, you need more."
    else:
        advice = f"No group of these sizes reaches a power of {power:.0%}. Use more targets, or a larger difference."
    say(
        f"Expecting {expected}, with {found.targets} targets and as many sequences without one.",
        f"The chance of finding the difference between {' and '.join(found.contrast)}, in both hits and d':",
        *(row.format_map(each) for each in found.power.to_dict("records")),
        advice,
    )
    if len(found.hit_rates) > 2:
        last = found.power.filter(like=" against ").iloc[-1]
        say(
            f"With {found.power['observers'].iloc[-1]} observers, the chance for each pair is as follows. Plan for "
            "another with --contrast.",
            *(f"  {pair}: {chance:.0%}" for pair, chance in last.items()),
        )
