"""The models that are scored against gaze, and their maps at any instants."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike
from ...modeling.leaky import leaky_stream
from ...modeling.learned.model import GazeModel, load_gaze_model
from ...modeling.maps.stimulus_maps import MapBlock, stimulus_maps
from ...modeling.maps.user_maps import find_user_maps, read_user_maps
from .analyses import DYNAMIC, STATIC
from .gaze_data import GazeData
from .references import CENTRE, OTHERS, OthersGaze, centre_map

PAPER_MODELS = (*STATIC, *DYNAMIC)
LEARNED = ("learned", "learned_no_centre")
MODELS = (*PAPER_MODELS, "surprise", *LEARNED)

_FAMILIES = (
    dict.fromkeys(PAPER_MODELS, "saliency") | {"surprise": "surprise"} | dict.fromkeys(LEARNED, "learned")
)
_SHORTHANDS = {"paper": PAPER_MODELS, "none": ()}
_MAP_NAMES = {"surprise": "combined"}
_OTHERS_AT_ONCE = 256

# A model's name, the next run of the instants asked for, and a map for each of them or one for all.
Sample = tuple[str, slice | np.ndarray, np.ndarray]


@dataclass(frozen=True)
class GazeModels:
    """The models chosen for some gaze, with the floor and the ceiling. Get them from `choose_models`."""

    data: GazeData
    built_in: tuple[str, ...]
    user_maps: Mapping[str, Mapping[str, Path]]
    learned: GazeModel | None
    leaky: bool

    @property
    def names(self) -> tuple[str, ...]:
        """Every model, in the order of the table."""
        return (*self.built_in, *self.user_maps, CENTRE, OTHERS)

    def sample(self, stimulus: str, instants_ms: np.ndarray) -> Iterator[Sample]:
        """Yield the maps of every model but the ceiling, just before each of the rising `instants_ms`."""
        opened = self.data.stimuli[stimulus]
        instants = None if opened.is_still else instants_ms
        yield CENTRE, slice(None), centre_map(self.data.extents[stimulus].map_shape)[None]
        for family in dict.fromkeys(_FAMILIES[name] for name in self.built_in):
            names = [name for name in self.built_in if _FAMILIES[name] == family]
            learned = self.learned if family == "learned" else None  # which has a memory of its own
            blocks = stimulus_maps(opened, learned or family)
            yield from _just_before(blocks, names, instants, self.leaky and not learned)
        for name, paths in self.user_maps.items():
            yield from _just_before(
                read_user_maps(name, paths[stimulus], opened), [name], instants, self.leaky
            )


def choose_models(
    data: GazeData,
    names: Sequence[str],
    maps: Mapping[str, PathLike],
    *,
    weights: PathLike | None,
    leaky: bool,
) -> GazeModels:
    """Check the names of built-in models, and find each stimulus's file in the folders of users' `maps`."""
    names = [model for name in names for model in _SHORTHANDS.get(name, [name])]
    for name in names:
        if name not in (*MODELS, CENTRE, OTHERS):
            raise InputError(
                f"There is no model {name!r}. Choose from: {', '.join([*MODELS, *_SHORTHANDS])}."
            )
    for name, folder in maps.items():
        if name in (*MODELS, CENTRE, OTHERS, ""):
            raise InputError(f"{folder}: its maps cannot be called {name!r}. Give another name, as NAME=DIR.")
    found = {name: find_user_maps(Path(folder), data.stimuli) for name, folder in maps.items()}
    learned = load_gaze_model(weights) if set(names) & set(LEARNED) else None
    if weights is not None and learned is None:
        raise InputError(
            f"{weights}: these are weights for the model 'learned'. Add it to {argument('models')}."
        )
    return GazeModels(data, tuple(name for name in MODELS if name in names), found, learned, leaky)


def sample_others(others: OthersGaze, observers: np.ndarray, landing_ms: np.ndarray) -> Iterator[Sample]:
    """Yield the ceiling's maps for saccades in order of time, a few at once."""
    for first in range(0, len(observers), _OTHERS_AT_ONCE):
        run = slice(first, first + _OTHERS_AT_ONCE)
        yield OTHERS, run, others.maps(observers[run], landing_ms[run])


def _just_before(
    blocks: Iterable[MapBlock], names: Sequence[str], instants_ms: np.ndarray | None, leaky: bool
) -> Iterator[Sample]:
    """Sample several models side by side. `instants_ms` is None for a still, which has one map."""
    stacks = (
        (np.stack([block.maps[_MAP_NAMES.get(name, name)] for name in names], axis=1), block.time_ms)
        for block in blocks
    )
    if instants_ms is None:
        runs = ((slice(None), maps) for maps, _ in stacks)
    else:
        runs = (leaky_stream if leaky else _held_stream)(stacks, instants_ms)
    for run, maps in runs:
        yield from ((name, run, maps[:, index]) for index, name in enumerate(names))


def _held_stream(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]], instants_ms: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Give each instant the last frame that appeared strictly before it, or zeros if there is none."""
    held, first = None, 0
    for maps, onsets_ms in blocks:
        run = slice(first, int(np.searchsorted(instants_ms, onsets_ms[-1], side="right")))
        shown = np.searchsorted(onsets_ms, instants_ms[run]) - 1
        sampled = maps[shown]
        sampled[shown < 0] = 0 if held is None else held
        yield run, sampled
        held, first = maps[-1], run.stop
    if held is not None:
        yield slice(first, None), np.broadcast_to(held, (len(instants_ms) - first, *held.shape))
