"""The part of a report that says how well a predictor did on targets that it had not seen."""

from typing import Any

import numpy as np
import pandas as pd

from ....core.files import name_of
from ....modeling.rsvp.predictors.held_out import FOLDS, HELD_OUT_RATIO
from ....modeling.rsvp.predictors.inputs import PROPERTIES, RECOGNISABILITY
from ....modeling.rsvp.predictors.model import HitRateModel
from ....modeling.rsvp.predictors.predictor import UNTESTED, Predictor
from ....study.inclusion import Account
from ..report import Block, DataTable, Facts, Note, Plot, Report, Section
from . import plots
from .parts import Part, ReportInputs

_WEIGHTS_SHOWN = 10


def headline_scores(validation: dict[str, Any]) -> dict[str, str]:
    """Return the held-out scores as text, by label."""

    def shown(name: str, specification: str) -> str:
        return "undefined" if validation[name] is None else format(validation[name], specification)

    return {
        "Held-out log loss": shown("log_loss", ".3f"),
        "Base rate's log loss": shown("base_rate_log_loss", ".3f"),
        "Correlation": shown("correlation", ".2f"),
        "Noise ceiling": shown("noise_ceiling_r", ".2f"),
        "The 2009 paper's score": shown("paper_score", ".1%"),
    }


def lead_sentence(validation: dict[str, Any]) -> str:
    """Say how far the paper's score is above that of guessing the mean. Predictors of 0.1.0 have no interval."""
    if _is_seen_once(validation):
        return "The 2009 paper's score needs several answers to each sequence. With one each, go by the log loss."
    lead = f"{100 * (validation['paper_score'] - validation['bayes_score']):+z.1f} points"
    if interval := validation.get("lead_over_bayes_interval"):
        lead += f" (95% interval {100 * interval[0]:+z.1f} to {100 * interval[1]:+z.1f})"
    return f"The 2009 paper's score is {lead} from that of always guessing the mean hit rate."


def _is_seen_once(validation: dict[str, Any]) -> bool:
    return all(row["trials"] == 1 for row in validation["held_out"])


def _gain_sentence(validation: dict[str, Any]) -> str:
    if _is_seen_once(validation) or not (interval := validation.get("gain_over_bayes_interval")):
        return ""
    divisor = 100 * (validation["bayes_score"] - validation["naive_score"])
    return (
        f" The paper's gain (Eq 10) is {validation['gain_over_bayes']:.1f} ({interval[0]:.1f} to {interval[1]:.1f}). "
        f"It divides by the {divisor:.1f} points between its two guesses, so it depends much on the mean hit rate."
    )


def predictor_section(predictor: Predictor, *, retested: bool = False) -> tuple[Section, dict[str, Any]]:
    """Return the section, and its numbers. `retested` says that the same page checks promised hit rates."""
    validation = predictor.validation
    held_out = pd.DataFrame(validation["held_out"])
    blocks: list[Block] = [predictor.verdict if predictor.has_skill else Note(predictor.verdict)]
    if predictor.order_matters and not retested:
        blocks.append(Note(UNTESTED))
    if predictor.surprise_verdict:
        blocks.append(predictor.surprise_verdict)
    if predictor.simulated:
        blocks.append(Note("It was trained on simulated observers."))
    blocks += [Facts(headline_scores(validation)), lead_sentence(validation) + _gain_sentence(validation)]
    blocks += [
        Note(f"The {name.replace('_', ' ')} is undefined: {why}.")
        for name, why in validation["undefined"].items()
    ]
    if isinstance(predictor.model, HitRateModel):
        blocks += _default_blocks(predictor.model, validation)
    else:
        blocks += _network_blocks(validation)
    blocks += [
        Plot(
            "fig8_held_out",
            plots.held_out_figure(held_out),
            "Held-out predictions (the paper's Fig 8). Bars: 95% over the sequences of a bin.",
        ),
        Plot(
            "fig9_scores",
            plots.scores_figure(validation),
            "The paper's score (its Fig 9). It lets errors cancel within a rank, so read it with the log loss.",
        ),
        DataTable(
            "held_out", held_out, "Each held-out prediction.", dict.fromkeys(("observed", "predicted"), ".1%")
        ),
    ]
    numbers = {
        "verdict": predictor.verdict,
        "has_skill": predictor.has_skill,
        "order_matters": predictor.order_matters,
        "surprise_verdict": predictor.surprise_verdict,
    }
    numbers |= {name: value for name, value in validation.items() if name != "held_out"}
    return Section("Predictor", blocks), numbers


def _default_blocks(model: HitRateModel, validation: dict[str, Any]) -> list[Block]:
    properties = [*PROPERTIES, RECOGNISABILITY][: len(model.property_weights)]
    weights = pd.DataFrame(
        {
            "term": [*(term.name for term in model.terms), *properties],
            "pictures": np.append(model.picture_weights, model.property_weights),
            "order": np.pad(model.order_weights, (0, len(properties))),
        }
    )
    size = weights[["pictures", "order"]].abs().max(axis=1)
    largest = weights.loc[size[size > 0].nlargest(_WEIGHTS_SHOWN).index]
    blocks: list[Block] = [
        DataTable(
            "scopes",
            pd.DataFrame(validation["scopes"]),
            f"{FOLDS}-fold cross-validation by target. The gain is in log likelihood, over the base rate. "
            f"Skill needs a gain of {np.log(HELD_OUT_RATIO):.1f}, and the order part "
            f"needs such a gain of its own (here {validation['order_log_likelihood_gain']:.1f}).",
            {"log_loss": ".3f", "log_likelihood_gain": ".1f"},
        )
    ]
    if len(largest):
        caption = (
            "The largest weights, in log odds for a standard deviation. Reordering acts on 'order' only."
        )
        blocks.append(DataTable("weights", largest, caption, {"pictures": "+.2f", "order": "+.2f"}))
    if model.flanker_effects:
        blocks.append(
            f"{len(model.flanker_effects)} pictures that were often flankers have effects of their own."
        )
    return blocks


def _network_blocks(validation: dict[str, Any]) -> list[Block]:
    caption = (
        f"Means of {validation['runs']} runs on the validation third. The margin covers starting weights only, "
        "as in the paper. The other scores here are of the kept run: the best on the testing third."
    )
    formats = {"paper_score": ".1%", "paper_score_margin": ".1%", "log_loss": ".3f", "correlation": ".2f"}
    return [DataTable("networks", pd.DataFrame(validation["networks"]), caption, formats)]


def training_report(predictor: Predictor, account: Account, notes: list[str]) -> Report:
    """Return the page that `rsvp train` writes beside a predictor."""
    section, numbers = predictor_section(predictor)
    section = Section(section.title, [*map(Note, notes), *section.blocks])
    return Report(
        "Predicting hit rates",
        name_of(predictor.label),
        [section],
        numbers | {"account": account.record()},
        predictor.simulated,
    )


def predictor_part(inputs: ReportInputs) -> Part | None:
    """Describe the predictor, if the report was given one."""
    if inputs.predictor is None:
        return None
    return predictor_section(inputs.predictor, retested="promises" in inputs.numbers["retest"])
