"""A trained predictor of either kind, and its JSON file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....core.files import PathLike, write_json
from ....core.results import provenance, read_record
from .inputs import PROPERTY_PRIORS
from .model import HitRateModel
from .network import Components
from .paper import Network, Variant
from .terms import MEASURES, Scaling, term_priors

PREDICTOR_KIND = "RSVP predictor"
UNTESTED = "The hit rates promised for reorderings are untested until a re-test has checked them."

_NUMBERS = ("intercept", "order_limit", "order_error", "spread")
_FACTS = ("has_skill", "order_matters", "simulated", "recognition_model", "trained_on", "validation")


@dataclass(frozen=True)
class Predictor:
    """A model with the evidence for it.

    Attributes
    ----------
    model
        As much as held-out data supports; `whole_model` is the default predictor's full fit regardless.
    has_skill
        Whether it beat the base rate on held-out targets.
    order_matters
        Whether its order part improved held-out predictions. Without that, it promises no change.
    picture_size_px
        Width and height of the pictures that trained it.
    recognition_model
        The network that scored the targets' recognisability, if that is an input.
    trained_on
        The names of the sequences whose answers it learned from.
    validation
        Held-out scores, and under `held_out` each prediction beside what was observed.
    """

    model: HitRateModel | Network
    whole_model: HitRateModel | Network
    has_skill: bool
    order_matters: bool
    simulated: bool
    picture_size_px: tuple[int, int]
    recognition_model: str | None
    trained_on: list[str]
    validation: dict[str, Any]

    @property
    def verdict(self) -> str:
        """What it can do, in a sentence."""
        if not self.has_skill and self.validation["log_loss"] < self.validation["base_rate_log_loss"]:
            return (
                "No skill shown: the predictor is ahead of the base rate on held-out targets, "
                "but with so few it could be luck. Train it on more targets."
            )
        if not self.has_skill:
            return "No skill: the predictor does not beat the base rate on held-out targets."
        if isinstance(self.model, Network):
            return (
                "The network beats the base rate on held-out targets. It does not tell pictures from order."
            )
        if not self.order_matters:
            return (
                "The predictor beats the base rate on held-out targets, by their pictures alone. "
                "It found no effect of order, so it promises no change from reordering."
            )
        return "The predictor beats the base rate on held-out targets, and order improves its predictions."


def write_predictor(predictor: Predictor, path: PathLike, settings: Mapping[str, Any]) -> None:
    """Write a predictor as JSON."""
    record = provenance(PREDICTOR_KIND, settings) | {"verdict": predictor.verdict}
    record |= {name: getattr(predictor, name) for name in ("picture_size_px", *_FACTS)}
    if isinstance(predictor.model, Network):
        record["network"] = asdict(predictor.model)
    else:
        record["model"] = _model_record(predictor.model)
    if isinstance(predictor.whole_model, HitRateModel) and not predictor.order_matters:
        record["whole_model"] = _model_record(predictor.whole_model)
    write_json(path, record)


def read_predictor(path: PathLike) -> Predictor:
    """Read what `write_predictor` wrote."""
    record = read_record(path, PREDICTOR_KIND)
    try:
        properties = len(PROPERTY_PRIORS) + bool(record["recognition_model"])
        if "network" in record:
            model = whole = _network(record["network"])
        else:
            model = _model(record["model"], properties)
            whole = _model(record["whole_model"], properties) if "whole_model" in record else model
        width, height = map(int, record["picture_size_px"])
        return Predictor(
            model, whole, picture_size_px=(width, height), **{name: record[name] for name in _FACTS}
        )
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: the predictor is damaged ({error!r:.80}). Train it again.") from error


def _model_record(model: HitRateModel) -> dict[str, Any]:
    weights = zip(model.terms, model.picture_weights, model.order_weights, strict=True)
    return {name: getattr(model, name) for name in _NUMBERS} | {
        "terms": {term.name: {"pictures": pictures, "order": order} for term, pictures, order in weights},
        "property_weights": model.property_weights,
        "property_scaling": asdict(model.property_scaling),
        "measure_scaling": asdict(model.measure_scaling),
        "offsets": model.offsets,
    }


def _model(record: Mapping[str, Any], properties: int) -> HitRateModel:
    terms, weights = {term.name: term for term in term_priors()}, record["terms"].values()

    def scaling(name: str, size: int) -> Scaling:
        return Scaling(
            *(_array(record[name][part], size).astype(np.float32) for part in ("mean", "inverse_spread"))
        )

    return HitRateModel(
        terms=tuple(terms[name] for name in record["terms"]),
        measure_scaling=scaling("measure_scaling", len(MEASURES)),
        picture_weights=_array([each["pictures"] for each in weights], len(weights)),
        order_weights=_array([each["order"] for each in weights], len(weights)),
        property_scaling=scaling("property_scaling", properties),
        property_weights=_array(record["property_weights"], properties),
        offsets={family: tuple(_array(pair, 2).tolist()) for family, pair in record["offsets"].items()},
        **{name: _array(record[name]).item() for name in _NUMBERS},
    )


def _network(record: Mapping[str, Any]) -> Network:
    mean = _array(record["components"]["mean"], -1)
    components = Components(mean, _array(record["components"]["axes"], len(mean), -1))
    layers, width = [], components.axes.shape[1]
    for weights in record["layers"]:
        layers.append(_array(weights, width + 1, len(weights[0])).astype(np.float32))
        width = layers[-1].shape[1]
    return Network(Variant(**record["variant"]), components, layers)


def _array(values: Any, *shape: int) -> np.ndarray:
    array = np.array(values, dtype=float).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a weight is not a number")
    return array
