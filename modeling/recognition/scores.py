"""Scoring pictures for recognisability, in batches and through the cache."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...core import cache
from ...core.argument_types import checks_types
from ...core.arguments import as_tuple
from ...core.errors import InputError
from ...core.files import PathLike, checksum, existing_file
from ...core.progress import track
from ...core.snapshot import Snapshot
from ...core.workers import parallel_map, using_workers
from ...stimuli.folders import Listing
from ...stimuli.pictures.reading import picture_size, picture_sizes, read_picture
from .download import DEFAULT_MODEL, load_network
from .network import ResNet
from .readout import READOUT_PATH, picture_features, shipped_readout

SCORE_COLUMNS = ["recognisability", "animal_probability"]
_BATCH = 8
_LONGEST_SIDE_PX = 640  # far more than the network sees; a large JPEG decodes faster at reduced size


@checks_types
def score_pictures(
    paths: PathLike | Sequence[PathLike], model: PathLike = DEFAULT_MODEL, *, workers: int | None = None
) -> pd.DataFrame:
    """Score pictures for recognisability. Scores are cached by content, so the network is loaded only for new ones.

    Parameters
    ----------
    paths
        One picture, or several.
    model
        The network's name on Hugging Face, or a folder that holds its `model.safetensors`.
    workers
        How many cores to use; all by default.

    Returns
    -------
    DataFrame
        A row for each picture, in their order. `recognisability` is higher where people find the animal more surely
        and quickly in one flash; 0 is an average animal photo. `animal_probability`, from 0 to 1, is the chance that
        the picture holds an animal at all.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.score_pictures("photos/animals/chelsea_000.jpg").columns.tolist()
    ['recognisability', 'animal_probability']
    """
    scores = []
    with using_workers(workers):
        results = _scores(as_tuple(paths), model)
    for result in results:
        if isinstance(result, InputError):
            raise result
        scores.append(result)
    return pd.DataFrame(np.reshape(scores, (-1, 2)), columns=SCORE_COLUMNS)


def score_listing(listing: Listing, model: PathLike) -> pd.DataFrame:
    """Return a row for each picture of a folder, and leave out those that cannot be read."""
    paths = list(picture_sizes(listing))
    scores = {}
    for path, result in zip(paths, _scores(paths, model), strict=True):
        if isinstance(result, InputError):
            listing.report_unreadable(path, result)
        else:
            scores[path] = result
    if not scores:
        raise listing.refusal("holds no picture that can be read.", "Add photos.")
    table = pd.DataFrame(list(scores.values()), columns=SCORE_COLUMNS)
    table.insert(0, "picture", [listing.name(path) for path in scores])
    return table


def _scores(paths: Sequence[PathLike], model: PathLike) -> list[np.ndarray | InputError]:
    """Return each picture's scores, or why it cannot be read."""
    readout = checksum(READOUT_PATH)
    snapshots = [Snapshot([existing_file(path)]) for path in paths]
    keys = [cache.cache_key("recognisability", readout, snapshot.checksums) for snapshot in snapshots]
    snapshot_of = dict(zip(keys, snapshots, strict=True))
    scores = {key: arrays["scores"] for key in set(keys) if (arrays := cache.load(key))}
    new = list({key: path for key, path in zip(keys, paths, strict=True) if key not in scores}.items())
    if new:
        batches = [dict(new[start : start + _BATCH]) for start in range(0, len(new), _BATCH)]
        score_batch = partial(_score_batch, load_network(model))
        with threadpool_limits(1):  # one core per batch is faster than threaded matrix products
            for found in track(parallel_map(score_batch, batches), "Recognising", len(batches)):
                for key, values in found.items():
                    snapshot_of[key].check()
                    cache.store(key, {"scores": values})
                scores |= found
    # A picture without scores is damaged, and reading it again gives the error with its own name.
    return [
        scores[key] if key in scores else _read_small(path) for key, path in zip(keys, paths, strict=True)
    ]


def _score_batch(network: ResNet, paths: dict[str, PathLike]) -> dict[str, np.ndarray]:
    """Return the scores of those pictures that can be read."""
    pictures = {
        key: pixels for key, path in paths.items() if isinstance(pixels := _read_small(path), np.ndarray)
    }
    if not pictures:
        return {}
    features = picture_features(network, list(pictures.values()))
    return dict(zip(pictures, shipped_readout().scores(features).round(3), strict=True))


def _read_small(path: PathLike) -> np.ndarray | InputError:
    try:
        width, height = picture_size(path)
        scale = min(1, _LONGEST_SIDE_PX / max(width, height))
        return read_picture(path, (max(1, round(width * scale)), max(1, round(height * scale))))
    except InputError as error:
        return error
