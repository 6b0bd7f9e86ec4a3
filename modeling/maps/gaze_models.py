"""The list of built-in gaze models. `gaze score` and `mtv report` score each of them unless told otherwise."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ...core.arguments import as_tuple
from ...core.errors import InputError
from ...stimuli.stimulus import Stimulus
from ..learned.model import GazeModel
from .stimulus_maps import MapBlock, MapFunction, cached_blocks, stimulus_maps

# The seven models of Carmi & Itti (2006).
STATIC = ("variance", "orientation", "intensity", "color")
DYNAMIC = ("flicker", "motion", "integrated")
PAPER_MODELS = (*STATIC, *DYNAMIC)
LEARNED = ("learned", "learned_no_centre")


@dataclass(frozen=True)
class ModelGroup:
    """Gaze models whose maps are computed together.

    Attributes
    ----------
    map_names
        Each model's name, with the name of its map.
    maps
        Yields the maps of a stimulus. It is also given the learned model's weights, if those are in use.
    has_memory
        The maps already remember earlier frames, so they do not pass through the leaky integrator.
    """

    map_names: Mapping[str, str]
    maps: Callable[[Stimulus, GazeModel | None], Iterator[MapBlock]]
    has_memory: bool = False


def frame_model(name: str, stream: MapFunction) -> ModelGroup:
    """Make a gaze model called `name` from a function. Its maps are cached.

    `stream` takes pairs of a frame and its onset in ms, and yields blocks `{name: maps}`. The maps are [frame,
    y // 16, x // 16], for one frame or several.
    """
    return ModelGroup({name: name}, lambda stimulus, _: cached_blocks(stimulus, name, stream))


def _saliency(stimulus: Stimulus, _: GazeModel | None) -> Iterator[MapBlock]:
    return stimulus_maps(stimulus, "saliency")


def _surprise(stimulus: Stimulus, _: GazeModel | None) -> Iterator[MapBlock]:
    return stimulus_maps(stimulus, "surprise")


def _learned(stimulus: Stimulus, weights: GazeModel | None) -> Iterator[MapBlock]:
    return stimulus_maps(stimulus, weights or "learned")


MODEL_GROUPS = [
    ModelGroup({name: name for name in PAPER_MODELS}, _saliency),
    ModelGroup({"surprise": "combined"}, _surprise),
    ModelGroup({name: name for name in LEARNED}, _learned, has_memory=True),
]

_SHORTHANDS = {"paper": PAPER_MODELS, "none": ()}


def all_models() -> tuple[str, ...]:
    """Return the name of every built-in model, in the order of the tables."""
    return tuple(name for group in MODEL_GROUPS for name in group.map_names)


def named_models(names: str | Iterable[str] | None, also_known: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the built-in models that some names ask for, or all for None. Names in `also_known` are passed over."""
    if names is None:
        return all_models()
    wanted = [model for name in as_tuple(names) for model in _SHORTHANDS.get(name, [name])]
    if unknown := [name for name in wanted if name not in (*all_models(), *also_known)]:
        choices = ", ".join([*all_models(), *_SHORTHANDS])
        raise InputError(f"There is no model {unknown[0]!r}. Choose from: {choices}.")
    return tuple(name for name in all_models() if name in wanted)
