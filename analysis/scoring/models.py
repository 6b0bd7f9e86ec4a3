"""The models that are scored against gaze, and their maps at any instants."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arguments import argument, wording
from ...core.errors import InputError
from ...core.files import PathLike, name_of
from ...modeling.leaky import leaky_stream
from ...modeling.learned.model import GazeModel, GazeModelSource, load_gaze_model
from ...modeling.maps.gaze_models import LEARNED, MODEL_GROUPS, all_models, named_models
from ...modeling.maps.stimulus_maps import MapBlock
from ...modeling.maps.user_maps import find_user_maps, read_user_maps
from .gaze_data import GazeData
from .references import CENTRE, OTHERS, OthersGaze, centre_map

_OTHERS_AT_ONCE = 256

# A model's name, which of the requested instants this batch covers, and a map for each of them (or one for all).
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
        for group in MODEL_GROUPS:
            chosen = {name: its_map for name, its_map in group.map_names.items() if name in self.built_in}
            if chosen:
                leaky = self.leaky and not group.has_memory
                yield from _just_before(group.maps(opened, self.learned), chosen, instants, leaky)
        for name, paths in self.user_maps.items():
            blocks = read_user_maps(name, paths[stimulus], opened)
            yield from _just_before(blocks, {name: name}, instants, self.leaky)


def choose_models(
    data: GazeData,
    names: str | Sequence[str] | None,
    maps: Mapping[str, PathLike] | PathLike | None,
    *,
    weights: GazeModelSource | None,
    leaky: bool,
) -> GazeModels:
    """Check the names of built-in models, and find each stimulus's file in the folders of users' `maps`."""
    built_in = named_models(names, also_known=(CENTRE, OTHERS))
    folders = {name_of(maps): maps} if isinstance(maps, str | os.PathLike) else maps or {}
    for name, folder in folders.items():
        if name in (*all_models(), CENTRE, OTHERS, ""):
            example = wording(python="maps={NAME: FOLDER}", command_line="NAME=DIR")
            raise InputError(
                f"{folder}: its maps cannot be called {name!r}. Give another name, as {example}."
            )
    found = {name: find_user_maps(Path(folder), data.stimuli) for name, folder in folders.items()}
    learned = load_gaze_model(weights) if set(built_in) & set(LEARNED) else None
    if weights is not None and learned is None:
        raise InputError(
            f"{weights}: these are weights for the model 'learned'. Add it to {argument('models')}."
        )
    return GazeModels(data, built_in, found, learned, leaky)


def sample_others(others: OthersGaze, observers: np.ndarray, landing_ms: np.ndarray) -> Iterator[Sample]:
    """Yield the ceiling's maps for saccades in order of time, a few at once."""
    for first in range(0, len(observers), _OTHERS_AT_ONCE):
        run = slice(first, first + _OTHERS_AT_ONCE)
        yield OTHERS, run, others.maps(observers[run], landing_ms[run])


def _just_before(
    blocks: Iterable[MapBlock], map_names: Mapping[str, str], instants_ms: np.ndarray | None, leaky: bool
) -> Iterator[Sample]:
    """Sample several models side by side. `instants_ms` is None for a still, which has one map."""
    stacks = (
        (np.stack([block.maps[name] for name in map_names.values()], axis=1), block.time_ms)
        for block in blocks
    )
    if instants_ms is None:
        runs = ((slice(None), maps) for maps, _ in stacks)
    elif leaky:
        runs = leaky_stream(stacks, instants_ms)
    else:
        runs = _held_frames(stacks, instants_ms)
    for run, maps in runs:
        yield from ((name, run, maps[:, index]) for index, name in enumerate(map_names))


def _held_frames(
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
