"""A trained predictor of either kind, and its JSON file."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....core.argument_types import checks_types
from ....core.errors import InputError
from ....core.files import PathLike, json_text, name_of, text_checksum, write_json
from ....core.notebook import Brief, counted, marked, with_notes
from ....core.results import check_output, provenance, read_record
from ....stimuli.rsvp.timing import PAPER_RATE_HZ, Timing, pictures_ms
from .inputs import PROPERTIES
from .model import HitRateModel
from .network import Components
from .paper import Network, Variant
from .terms import MEASURES, SURPRISE_MEASURES, TERMS, Scaling

PREDICTOR_KIND = "RSVP predictor"
UNTESTED = "The hit rates promised for reorderings are untested until a re-test has checked them."

_MODEL_SCALARS = ("intercept", "order_limit", "order_error", "spread")
_STORED_FIELDS = ("has_skill", "order_matters", "simulated", "recognition_model", "trained_on", "validation")


@dataclass(frozen=True, repr=False)
class Predictor(Brief):
    """A model of hit rates, with the evidence for it. Get one from `train_rsvp_predictor` or `read_predictor`.

    Attributes
    ----------
    model
        The model that predicts. The default predictor keeps only the parts that held-out data supports.
    whole_model
        The fit with both pictures and order, supported or not. For a network it is the same as `model`.
    has_skill
        Whether it beat the base rate on held-out targets.
    order_matters
        Whether order improved held-out predictions. If not, it predicts no change from reordering.
    picture_size_px
        Width and height of the pictures that trained it.
    timings
        The durations of pictures and blanks that it was trained on. It predicts nothing for any other.
    recognition_model
        The network that scored the targets' recognisability, if that is an input.
    trained_on
        The names of the sequences whose answers it learned from.
    validation
        Held-out scores, and under `held_out` each prediction beside what was observed.
    record, path
        The content of its JSON file, and that file if it has one.
    """

    model: HitRateModel | Network
    whole_model: HitRateModel | Network
    has_skill: bool
    order_matters: bool
    simulated: bool
    picture_size_px: tuple[int, int]
    timings: tuple[Timing, ...]
    recognition_model: str | None
    trained_on: list[str]
    validation: dict[str, Any]
    record: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None

    def write(self, path: PathLike) -> "Predictor":
        """Write the predictor as JSON, and return it with its new `path`."""
        write_json(check_output(path, PREDICTOR_KIND, record_path=path), self.record)
        return replace(self, path=Path(path))

    def knows(self, timing: Timing) -> bool:
        """Tell whether it was trained on streams of this timing."""
        return timing.match_in(self.timings) is not None

    def timing_problem(self, timings: Iterable[Timing]) -> str | None:
        """Say which of some timings it promises nothing for; None if it knows them all."""
        unknown = sorted(timing for timing in set(timings) if not self.knows(timing))
        if not unknown:
            return None
        trained, asked = (" or ".join(map(str, each)) for each in (self.timings, unknown))
        return (
            f"The predictor was trained on pictures of {trained}, so it promises nothing for {asked}. Train on that "
            "timing, or give the set's picture_ms and blank_ms the values that it knows."
        )

    def require_timings(self, timings: Iterable[Timing]) -> None:
        """Refuse timings that it was not trained on."""
        if problem := self.timing_problem(timings):
            raise InputError(f"{self.label}: {problem}")

    @property
    def label(self) -> str:
        """What a message calls this predictor: its path, if it has one."""
        return str(self.path or "a predictor in memory")

    @cached_property
    def origin(self) -> dict[str, str]:
        """What a result records of the predictor that it was made with."""
        return {"predictor": name_of(self.label), "predictor_sha256": text_checksum(json_text(self.record))}

    def _summary(self) -> str:
        trained = f"Trained on {counted(len(self.trained_on), 'sequence')}. {self.verdict}"
        return marked(trained, simulated=self.simulated)

    def _main_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.validation.get("scopes") or self.validation.get("networks"))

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

    @property
    def surprise_verdict(self) -> str | None:
        """What surprise adds to the other inputs, in a sentence. None if that was not measured, or without skill."""
        gain = self.validation.get("surprise_gain")
        if gain is None or not self.has_skill:
            return None
        without, whole = (scope["log_loss"] for scope in self.validation["scopes"][-2:])
        finding = "Surprise improves on" if gain["low"] > 0 else "Surprise is not shown to add anything to"
        return (
            f"{finding} the target's own properties and its neighbours' luminance, contrast and likeness to it. "
            f"Held-out log loss is {without:.4f} without surprise and {whole:.4f} with it. The evidence for surprise, "
            f"as a log likelihood ratio, is {gain['total']:z.1f} (95% interval {gain['low']:z.1f} to "
            f"{gain['high']:z.1f})."
        )


@dataclass(frozen=True, repr=False)
class TrainedPredictor(Brief):
    """What `train_rsvp_predictor` returns. Any function that takes a predictor takes this too.

    `report_path` is the page that describes the `predictor`, if one was written. `notes` say what was left out.
    """

    predictor: Predictor
    report_path: Path | None
    notes: list[str]

    def write(self, path: PathLike) -> Predictor:
        """Write the predictor as JSON, and return it with its new `path`."""
        return self.predictor.write(path)

    def _summary(self) -> str:
        return with_notes(self.predictor._summary().removesuffix("."), len(self.notes))

    def _main_table(self) -> pd.DataFrame:
        return self.predictor._main_table()


PredictorSource = PathLike | Predictor | TrainedPredictor


def as_stored(predictor: Predictor, settings: Mapping[str, Any]) -> Predictor:
    """Pass a newly fitted predictor through JSON, so that it predicts exactly as it will when read from its file."""
    record = provenance(PREDICTOR_KIND, settings) | {"verdict": predictor.verdict}
    record |= {name: getattr(predictor, name) for name in ("picture_size_px", *_STORED_FIELDS)}
    record["timings"] = [timing._asdict() for timing in predictor.timings]
    if isinstance(predictor.model, Network):
        record["network"] = asdict(predictor.model)
    else:
        record["model"] = _model_record(predictor.model)
    if isinstance(predictor.whole_model, HitRateModel) and not predictor.order_matters:
        record["whole_model"] = _model_record(predictor.whole_model)
    return _from_record(json.loads(json_text(record)), None)


@checks_types
def read_predictor(path: PredictorSource) -> Predictor:
    """Read a predictor of hit rates.

    Parameters
    ----------
    path
        A file that `rsvp train` wrote. A predictor, or what `train_rsvp_predictor` returned, needs no reading.

    Returns
    -------
    Predictor

    Examples
    --------
    >>> from surpriselab import modeling
    >>> predictor = modeling.read_predictor("predictor.json")
    >>> predictor.simulated, predictor.picture_size_px
    (True, (192, 128))
    """
    if isinstance(path, TrainedPredictor):
        return path.predictor
    if isinstance(path, Predictor):
        return path
    return _from_record(read_record(path, PREDICTOR_KIND), Path(path))


def _from_record(record: Mapping[str, Any], path: Path | None) -> Predictor:
    try:
        n_properties = len(PROPERTIES)
        if record["recognition_model"]:
            n_properties += 1
        if "network" in record:
            model = whole = _network(record["network"])
        else:
            model = _model(record["model"], n_properties)
            whole = _model(record["whole_model"], n_properties) if "whole_model" in record else model
        width, height = map(int, record["picture_size_px"])
        return Predictor(
            model,
            whole,
            picture_size_px=(width, height),
            timings=_timings(record),
            record=record,
            path=path,
            **{name: record[name] for name in _STORED_FIELDS},
        )
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: the predictor is damaged ({error!r:.80}). Train it again.") from error


def _timings(record: Mapping[str, Any]) -> tuple[Timing, ...]:
    """Read the timings. An older predictor has at most a rate, and one of 0.1.0 counts as trained at the paper's."""
    if "timings" in record:
        return tuple(Timing(float(each["picture_ms"]), float(each["blank_ms"])) for each in record["timings"])
    return (Timing(pictures_ms(record.get("settings", {}).get("rate_hz") or PAPER_RATE_HZ)),)


def _model_record(model: HitRateModel) -> dict[str, Any]:
    weights = zip(model.terms, model.picture_weights, model.order_weights, strict=True)
    return {name: getattr(model, name) for name in _MODEL_SCALARS} | {
        "terms": {term.name: {"pictures": pictures, "order": order} for term, pictures, order in weights},
        "property_weights": model.property_weights,
        "property_scaling": asdict(model.property_scaling),
        "measure_scaling": asdict(model.measure_scaling),
        "flanker_effects": {str(picture): pair for picture, pair in model.flanker_effects.items()},
        "timing_effects": [[*timing, effect] for timing, effect in model.timing_effects.items()],
        "offsets": model.offsets,
    }


def _model(record: Mapping[str, Any], properties: int) -> HitRateModel:
    terms, weights = {term.name: term for term in TERMS}, record["terms"].values()

    def scaling(name: str, size: int) -> Scaling:
        return Scaling(
            *(_array(record[name][part], size).astype(np.float32) for part in ("mean", "inverse_spread"))
        )

    def pairs(name: str) -> dict[str, tuple[float, float]]:
        return {key: tuple(_array(pair, 2).tolist()) for key, pair in record[name].items()}

    if "flanker_effects" not in record:
        record = _with_neighbours(record)
    return HitRateModel(
        terms=tuple(terms[name] for name in record["terms"]),
        measure_scaling=scaling("measure_scaling", len(MEASURES)),
        picture_weights=_array([each["pictures"] for each in weights], len(weights)),
        order_weights=_array([each["order"] for each in weights], len(weights)),
        property_scaling=scaling("property_scaling", properties),
        property_weights=_array(record["property_weights"], properties),
        flanker_effects={int(picture): pair for picture, pair in pairs("flanker_effects").items()},
        timing_effects={
            Timing(*row[:2]): row[2] for row in _array(record.get("timing_effects", []), -1, 3).tolist()
        },
        offsets=pairs("offsets"),
        **{name: _array(record[name]).item() for name in _MODEL_SCALARS},
    )


def _with_neighbours(record: Mapping[str, Any]) -> dict[str, Any]:
    """Migrate a model of 0.1.0, which measured only surprise."""
    unused = [0] * (len(MEASURES) - len(SURPRISE_MEASURES))
    scaling = {part: [*values, *unused] for part, values in record["measure_scaling"].items()}
    return {**record, "measure_scaling": scaling, "flanker_effects": {}}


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
