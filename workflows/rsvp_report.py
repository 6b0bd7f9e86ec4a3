"""`rsvp report`: every analysis of an RSVP study, on one page."""

from collections.abc import Sequence

from ..analysis.reports.report import check_report_output, write_report
from ..analysis.reports.rsvp.page import RsvpReport, report_predictor, rsvp_report
from ..analysis.rsvp.data import load_rsvp_data, with_masking
from ..analysis.rsvp.flags import with_observers_checked
from ..analysis.rsvp.responses import ResponseFormat
from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.tables import TableSource, source_name
from ..core.workers import using_workers
from ..modeling.rsvp.predictors.predictor import PredictorSource
from ..stimuli.rsvp_sets import SetSources, given_sets, set_names
from ..study.inclusion import Inclusion
from ..study.rsvp.trial_columns import QuestionKind

REPORT_KIND = "RSVP report"


@checks_types
def report_rsvp(
    data: TableSource,
    output: PathLike,
    *,
    sets: SetSources = (),
    predictor: PredictorSource | None = None,
    layout: ResponseFormat | None = None,
    include_simulated: bool = False,
    include_pilot: bool = False,
    exclude: Sequence[str] = (),
    exclude_flagged: bool = False,
    rate_hz: float | None = None,
    all_rates: bool = False,
    question: QuestionKind | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> RsvpReport:
    """Analyse behaviour, surprise and any re-test, on one web page.

    Parameters
    ----------
    data
        A study; the folder of `export_rsvp_experiment`, or its data; a table of responses, or a folder of them; or a
        data frame, such as that of `read_rsvp_trials`.
    output
        The page to write. Its numbers go beside it as JSON, and its tables and figures in a folder.
    sets
        The set or sets that were shown. An export, a study and a data frame that was read from a study know their
        own. Without the pictures, the report has no surprise and no viewer.
    predictor
        A predictor or its file. The report adds its held-out scores, and checks its predictions for the sequences
        that it was not trained on.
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
    seed
        The same seed gives the same report.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    RsvpReport
        A dictionary of the numbers that the JSON file holds.

    Examples
    --------
    >>> from surpriselab import study, workflows
    >>> trials = study.read_rsvp_trials("study").query("subject != 'sim07'")
    >>> report = workflows.report_rsvp(trials, "without_07.html")
    >>> report["behaviour"]["observers"]
    11
    """
    path = check_report_output(output, REPORT_KIND)
    shown, trained = given_sets(sets, check_pictures=False), None
    with using_workers(workers, scheduler):
        inclusion = Inclusion(
            include_pilot, include_simulated, rate_hz=rate_hz, all_rates=all_rates, question=question
        )
        loaded = load_rsvp_data(data, shown, inclusion=inclusion, layout=layout)
        loaded = with_observers_checked(loaded, exclude, exclude_flagged=exclude_flagged)
        if predictor is not None:
            trained = report_predictor(predictor, loaded, include_simulated=include_simulated)
        report = rsvp_report(with_masking(loaded), trained, seed)
    settings = {
        "data": source_name(data),
        "sets": set_names(shown),
        "layout": layout and vars(layout),
        "include_simulated": include_simulated,
        "include_pilot": include_pilot,
        "excluded": list(loaded.excluded),
        "rate_hz": loaded.timing.rate_hz,
        "all_rates": all_rates,
        "question": question,
        "seed": seed,
    }
    return RsvpReport(
        write_report(report, path, REPORT_KIND, settings | (trained.origin if trained else {})), path
    )
