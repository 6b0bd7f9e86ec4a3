"""The words and layout of the gaze report."""

import pandas as pd

from ....core.labels import own_names
from ...scoring.analyses import BIN_MS, FASTEST_MS, Analyses
from ...scoring.cues import cue_contributions
from ...scoring.landings import REASONS
from ...scoring.references import CENTRE, OTHERS
from ..report import Block, DataTable, Facts, Note, Plot, Section
from . import plots
from .inputs import GazeReportInputs

_FORMATS = {
    **dict.fromkeys(("doh", "doh_low", "doh_high", "paper_doh", "step", "difference", "low", "high"), ".1f"),
    **dict.fromkeys(("doh_se", "doh_se_saccades", "step_se", "se", "nss", "nss_se"), ".2f"),
    **dict.fromkeys(("auc", "auc_se", "shuffled_auc", "shuffled_auc_se", "kl", "people", "random"), ".3f"),
    **dict.fromkeys(("lost_share", "up_to_area_share"), ".1%"),
    **dict.fromkeys(("nss_added", "nss_added_se", "bits_added", "bits_added_se"), ".3f"),
    **dict.fromkeys((f"doh_{CENTRE}", f"doh_{OTHERS}"), ".1f"),
    "p": ".2g",
}
_HEADINGS = {
    **dict.fromkeys(("doh_se", "auc_se", "shuffled_auc_se", "nss_se", "step_se", "se"), "SE"),
    **dict.fromkeys(("nss_added_se", "bits_added_se"), "SE"),
    "nss_added": "NSS added",
    f"doh_{CENTRE}": "DOH of floor",
    f"doh_{OTHERS}": "DOH of ceiling",
    "doh": "DOH",
    **dict.fromkeys(("doh_low", "low"), "95% from"),
    **dict.fromkeys(("doh_high", "high"), "to"),
    "doh_se_saccades": "SE by saccade",
    "step": "over row above",
    "paper_doh": "paper's DOH",
    "auc": "AUC",
    "shuffled_auc": "shuffled AUC",
    "nss": "NSS",
    "kl": "KL",
    "n_flat": "flat maps",
    "up_to_area_deg2": "area up to (deg\u00b2)",
    "up_to_area_share": "area up to",
}
_FEW_STIMULI = 5
_BARS = f"Bars are one standard error. Points with under {plots.FEWEST_TO_PLOT} saccades are not drawn."


def data_table(name: str, rows: pd.DataFrame, caption: str) -> DataTable:
    """Return a table in this report's formats and headings."""
    return DataTable(name, rows, caption, _FORMATS, _HEADINGS)


def overview(inputs: GazeReportInputs) -> Section:
    """The headline numbers, the paper's Table 1 and Figure 3, and every other metric."""
    analyses, scores, settings = inputs.analyses, inputs.scores.table, inputs.scores.settings
    saccades, doh = analyses.saccades, scores.set_index("model")["doh"].dropna()
    facts = {
        "Saccades scored": f"{len(saccades):,}",
        "Observers": f"{saccades['observer'].nunique():,}",
        "Stimuli": f"{saccades['stimulus'].nunique():,}",
    }
    for name, label in {"integrated": "integrated", CENTRE: "centre only", OTHERS: "ceiling"}.items():
        if name in doh:
            facts[f"DOH, {label}"] = f"{doh[name]:.1f}"
    metrics = scores.drop(columns=["doh_low", "doh_high", "doh_se_saccades", "simulated"], errors="ignore")
    metrics = metrics[sorted(metrics.columns, key=lambda name: list(scores).index(name.removesuffix("_se")))]
    blocks = [
        Facts(facts),
        *map(Note, inputs.scores.notes),
        "Each saccade is scored where it landed, on the map just before it began. DOH is 0 for chance and "
        f"100 for an ideal map. Read it against the floor ({CENTRE}), a blob that knows nothing of the picture, "
        f"and the ceiling ({OTHERS}), where everyone else was looking. Shuffled AUC gives no credit for the centre.",
        Plot("scores", plots.scores_figure(scores), "Every model, on all saccades."),
        *_tables(
            analyses,
            table_1="The paper's Table 1: models by DOH, each tested against the one above.",
            dynamic_minus_static="The paper's main claim: the dynamic models' mean DOH minus the static models'.",
        ),
        data_table("metrics", metrics, "Every metric, with its standard error."),
        Plot(
            "histograms",
            plots.histograms_figure(analyses.tables["histograms"], scores),
            "The paper's Figure 3: map values at observers' and at random landing points, with the DOH.",
        ),
        *_tables(analyses, histograms="The histograms' values."),
        f"Method: the aperture is {settings['aperture']}, for an ideal shift of {settings['ideal_doh']:.4f}; "
        f"maps of video {'pass' if settings['leaky'] else 'do not pass'} through the leaky integrator. "
        f"Standard errors come from {settings['bootstraps']:,} bootstraps of observers and stimuli (seed "
        f'{settings["seed"]}); the paper\'s treat saccades as independent, like "SE by saccade". No p value '
        "is corrected for multiple tests.",
    ]
    return Section("Overall", blocks)


def time_course(inputs: GazeReportInputs) -> Section:
    """The paper's Figure 4a, after cuts and after clips' onsets."""
    analyses = inputs.analyses
    blocks: list[Block] = [
        "A cut breaks expectations, so the paper found saliency strongest just after one. A clip's onset "
        "does too, but gaze then starts from the centre, which flatters any map that favours the centre."
    ]
    after_cut = analyses.saccades.dropna(subset="since_cut_ms")
    if 0 < (count := after_cut["stimulus"].nunique()) < _FEW_STIMULI:
        blocks.append(
            Note(f"Only {count} of the stimuli have cuts, so results after cuts say little about others.")
        )
    for event, words in {"cut": "a cut", "onset": "the clip's onset"}.items():
        names = f"number_after_{event}", f"time_after_{event}"
        if names[0] in analyses.tables:
            figure = plots.time_course_figure(analyses.tables[names[0]], analyses.tables[names[1]], words)
            blocks.append(Plot(f"after_{event}", figure, f"DOH after {words}. {_BARS}"))
        captions = f"DOH by saccade number after {words}.", f"DOH by {BIN_MS} ms after {words}."
        blocks += _tables(analyses, **dict(zip(names, captions, strict=True)))
    return Section("Viewing time", blocks)


def agreement(inputs: GazeReportInputs) -> Section:
    """The paper's Figures 4b and 4c, and its Table 2."""
    analyses = inputs.analyses
    blocks: list[Block] = [
        "Agreement is the area of the smallest rectangle round a landing point and the other observers' "
        "gaze at that instant: the smaller, the closer. The fastest first saccades are those that began "
        f"within {FASTEST_MS} ms of a cut. Each panel has its own quartiles."
    ]
    titles = {"agreement": "All saccades", "fastest_agreement": "Fastest first saccades"}
    panels = {title: analyses.tables[name] for name, title in titles.items() if name in analyses.tables}
    if panels:
        blocks.append(Plot("agreement", plots.agreement_figure(panels), f"DOH by agreement. {_BARS}"))
    blocks += _tables(
        analyses,
        table_2="The paper's Table 2: the fastest first saccades, in the quartile of closest agreement.",
        fastest="All of the fastest first saccades.",
        agreement="DOH by quartile of agreement.",
        fastest_agreement="DOH by quartile of agreement, for the fastest first saccades.",
    )
    return Section("Agreement", blocks)


def comparisons(inputs: GazeReportInputs) -> Section:
    """MTV-style against continuous clips, and one group of observers against another."""
    analyses = inputs.analyses
    blocks: list[Block] = []
    for column in ("condition", "group"):
        name = f"by_{column}"
        if name in analyses.tables:
            figure = plots.classes_figure(analyses.tables[name], column)
            blocks.append(Plot(name, figure, f"DOH by {column}, with one standard error."))
        captions = {
            f"{column}_differences": f"The first {column}'s DOH minus the second's, with its 95% interval.",
            name: f"DOH by {column}.",
        }
        blocks += _tables(analyses, **captions)
    return Section("Conditions and groups", blocks)


def cues(inputs: GazeReportInputs) -> Section | None:
    """What each cue adds to the learned model, if that was scored."""
    learned = inputs.models.learned
    if learned is None:
        return None
    table = inputs.tables["cues"] = cue_contributions(inputs.gaze.data, learned, seed=inputs.seed)
    blocks = [
        "The paper adds its cues with equal weights; the model 'learned' fits them to gaze. A cue adds what is "
        "lost on these saccades when its weight alone is set to zero, so cues that overlap each add little.",
        Plot("cues", plots.cues_figure(table), "What each cue adds, with one standard error."),
        data_table("cues", table, "NSS, and log likelihood in bits a saccade, added by each cue."),
    ]
    return Section("Learned cues", [*blocks, learned.credit] if learned.credit else blocks)


def quality(inputs: GazeReportInputs) -> Section:
    """What was left out, and for a study how well each clip was tracked and shown."""
    analyses, trials, account = inputs.analyses, inputs.gaze.trials, inputs.gaze.account
    own_columns = inputs.gaze.data.own_columns
    own_columns = own_columns.rename(columns=own_names(own_columns.columns, analyses.saccades.columns, "own"))
    reasons = pd.DataFrame({"reason": list(REASONS), "meaning": list(REASONS.values())})
    blocks: list[Block] = []
    if trials is not None:
        facts = {
            "Gaze lost": f"{trials['lost_share'].mean():.1%}",
            "Most lost in a clip": f"{trials['lost_share'].max():.1%}",
            "Late frames": f"{trials['late_frames'].sum():,}",
            "Skipped frames": f"{trials['skipped_frames'].sum():,}",
        }
        blocks += [Facts(facts), data_table("trials", trials, "Tracking and timing of each clip watched.")]
    if account is not None and account.left_out:
        rows = account.table().rename(columns={"trials": "clips"})
        blocks.append(data_table("exclusions", rows, "All that is on disk but not analysed, and why."))
    blocks += [
        data_table(
            "left_out",
            reasons.assign(rows=reasons["reason"].map(inputs.scores.left_out)),
            "What is not scored.",
        ),
        *_tables(
            analyses,
            quality_by_observer="Rows by observer. A low ceiling hints at a poor calibration, or at inattention.",
            quality_by_stimulus="Rows by stimulus.",
        ),
        data_table(
            "saccades",
            analyses.saccades.join(own_columns.round(4)),
            "Every scored saccade, with your own columns, for your own statistics.",
        ),
    ]
    return Section("Data quality", blocks)


def _tables(analyses: Analyses, **captions: str) -> list[Block]:
    """Return the named tables, and each distinct reason why some of them are absent."""
    reasons = dict.fromkeys(analyses.absent[name] for name in captions if name in analyses.absent)
    present = [name for name in captions if name in analyses.tables]
    return [
        *(data_table(name, analyses.tables[name], captions[name]) for name in present),
        *map(Note, reasons),
    ]
