"""`rsvp train`: learn from observers' answers how hard each sequence is."""

from collections.abc import Sequence

from ..analysis.reports.report import check_report_output, write_report
from ..analysis.reports.rsvp.predictor_section import training_report
from ..analysis.rsvp.data import load_rsvp_data
from ..analysis.rsvp.flags import with_observers_checked
from ..analysis.rsvp.responses import ResponseFormat
from ..analysis.rsvp.training import train_predictor, training_account
from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import TableSource, source_name
from ..core.workers import using_workers
from ..modeling.rsvp.predictors.paper import RUNS, Variant
from ..modeling.rsvp.predictors.predictor import PREDICTOR_KIND, TrainedPredictor, as_stored
from ..stimuli.rsvp_sets import SetSources, given_sets, set_names
from ..study.inclusion import Inclusion
from ..study.rsvp.trial_columns import QuestionKind

TRAINING_KIND = "RSVP training report"


@checks_types
def train_rsvp_predictor(
    data: TableSource,
    output: PathLike | None = None,
    *,
    sets: SetSources = (),
    network: Variant | None = None,
    runs: int = RUNS,
    recognition_model: PathLike | None = None,
    layout: ResponseFormat | None = None,
    include_simulated: bool = False,
    include_pilot: bool = False,
    exclude: Sequence[str] = (),
    exclude_flagged: bool = False,
    rate_hz: float | None = None,
    all_rates: bool = False,
    question: QuestionKind | None = None,
    report: bool = True,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> TrainedPredictor:
    """Train a predictor of hit rates, and test it on held-out targets.

    Parameters
    ----------
    data
        A study; the folder of `export_rsvp_experiment`, or its data; a table of responses, or a folder of them; or a
        data frame, such as that of `read_rsvp_trials`.
    output
        Where to write the predictor as JSON, if anywhere.
    sets
        The set or sets that were shown. An export, a study and a data frame that was read from a study know
        their own.
    network, runs
        Run each of the paper's networks this many times, and keep this variant in place of the default predictor.
    recognition_model
        Also give the default predictor each target's recognisability. This is the network's name on Hugging Face,
        `timm/resnet50.a1_in1k`, or a folder with a copy.
    layout
        How a table's columns and answers differ from ours.
    include_simulated, include_pilot
        Also use simulated observers where there are people; also use pilot sessions.
    exclude, exclude_flagged
        Leave out these observers; leave out those who are flagged as at chance, reversed or impossibly fast.
    rate_hz, all_rates
        Pictures a second: use only the trials at this rate, or take it as the rate of a table that gives none. Or pool
        all rates, also those that no session mixed.
    question
        Use only the sessions that asked this kind of question.
    report
        With `output`, write the held-out scores and figures beside it, as NAME_training.html.
    seed
        The same seed gives the same predictor.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    TrainedPredictor
        It goes wherever a predictor does.

    Examples
    --------
    >>> from surpriselab import study, workflows
    >>> trials = study.read_rsvp_trials("study").query("subject != 'sim07'")
    >>> trained = workflows.train_rsvp_predictor(trials)
    >>> trained.notes[0]
    'Left out 120 trials of sub-sim07: not in the data frame that was given.'
    >>> len(workflows.score_rsvp_set("sample.csv", predictor=trained)["hit_rate"])
    8
    """
    report_path = None
    if output is not None:
        output = check_output(output, PREDICTOR_KIND, record_path=output)
        if report:
            report_path = check_report_output(output.with_name(f"{output.stem}_training.html"), TRAINING_KIND)
    shown = given_sets(sets, check_pictures=False)
    with using_workers(workers, scheduler):
        inclusion = Inclusion(
            include_pilot, include_simulated, rate_hz=rate_hz, all_rates=all_rates, question=question
        )
        loaded = load_rsvp_data(data, shown, inclusion=inclusion, layout=layout)
        loaded = with_observers_checked(loaded, exclude, exclude_flagged=exclude_flagged)
        fitted = train_predictor(
            loaded, network, runs, str(recognition_model) if recognition_model else None, seed
        )
    settings = {
        "data": source_name(data),
        "sets": set_names(shown),
        "excluded": list(loaded.excluded),
        "rate_hz": loaded.timing.rate_hz,
        "all_rates": all_rates,
        "question": question,
        "seed": seed,
    }
    predictor, account = as_stored(fitted, settings), training_account(loaded)
    notes = [*account.lines(), *loaded.notes]
    if output is not None:
        predictor = predictor.write(output)
    if report_path:
        write_report(training_report(predictor, account, notes), report_path, TRAINING_KIND, settings)
    return TrainedPredictor(predictor, report_path, notes)
