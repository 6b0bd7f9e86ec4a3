"""`rsvp recognise`: how recognisable each picture's animal is by itself, from a pretrained network."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..core import cache
from ..core.errors import InputError, import_extra
from ..core.files import PathLike, checksum, existing_file, name_of
from ..core.progress import track
from ..core.results import check_output
from ..core.snapshot import Snapshot
from ..core.tables import write_table
from ..core.workers import parallel_map
from ..modeling.recognition.network import ResNet
from ..modeling.recognition.readout import READOUT_PATH, picture_features, shipped_readout
from ..stimuli.pictures.reading import check_picture, list_pictures, picture_size, read_picture

DEFAULT_MODEL = "timm/resnet50.a1_in1k"
SCORE_COLUMNS = ["recognisability", "animal_probability"]
LIKELY_ANIMAL = 0.5

_KIND = "recognisability"
_WEIGHTS_FILE = "model.safetensors"
_WEIGHTS_SHA256 = "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"
_BATCH = 8
_LONGEST_SIDE_PX = 640  # far more than the network sees; a larger JPEG decodes faster at a fraction


def recognise_pictures(
    folder: PathLike,
    output: PathLike | None = None,
    *,
    model: PathLike = DEFAULT_MODEL,
    workers: int | None = None,
) -> pd.DataFrame:
    """Score the pictures in a folder and its subfolders: `picture`, and the columns of `score_pictures`.

    The table's `attrs["notes"]` name the files that were left out.
    """
    if output is not None:
        check_output(output, _KIND)
    listing = list_pictures(folder, recursive=True)
    paths = list(listing.read_each(partial(check_picture, listing), workers=1))
    scores = {}
    for path, result in zip(paths, _scores(paths, model, workers), strict=True):
        if isinstance(result, InputError):
            listing.report_unreadable(path, result)
        else:
            scores[path] = result
    if not scores:
        raise listing.refusal("holds no picture that can be read.", "Add photos.")
    table = pd.DataFrame(list(scores.values()), columns=SCORE_COLUMNS)
    table.insert(0, "picture", [listing.name(path) for path in scores])
    table.attrs["notes"] = listing.notes()
    if output is not None:
        settings = {
            "folder": name_of(folder),
            "model": DEFAULT_MODEL,
            "readout_sha256": checksum(READOUT_PATH),
        }
        write_table(table, output, _KIND, settings, **listing.facts())
    return table


def score_pictures(
    paths: Sequence[PathLike], model: PathLike = DEFAULT_MODEL, *, workers: int | None = None
) -> pd.DataFrame:
    """Score pictures, in their order. Scores are cached by content; the network is loaded only for new ones.

    Parameters
    ----------
    model
        The network's name on Hugging Face, or a folder that holds its `model.safetensors`.

    Returns
    -------
    DataFrame
        `recognisability`: higher where people find the animal more surely and quickly in one flash; 0 is an
        average animal photo. `animal_probability`: that the picture holds an animal at all.
    """
    scores = []
    for result in _scores(paths, model, workers):
        if isinstance(result, InputError):
            raise result
        scores.append(result)
    return pd.DataFrame(np.reshape(scores, (-1, 2)), columns=SCORE_COLUMNS)


def _scores(paths: Sequence[PathLike], model: PathLike, workers: int | None) -> list[np.ndarray | InputError]:
    """Return each picture's scores, or why it cannot be read."""
    readout = checksum(READOUT_PATH)
    snapshots = [Snapshot([existing_file(path)]) for path in paths]
    keys = [cache.cache_key(_KIND, readout, snapshot.checksums) for snapshot in snapshots]
    snapshot_of = dict(zip(keys, snapshots, strict=True))
    scores = {key: arrays["scores"] for key in set(keys) if (arrays := cache.load(key))}
    new = list({key: path for key, path in zip(keys, paths, strict=True) if key not in scores}.items())
    if new:
        batches = [dict(new[start : start + _BATCH]) for start in range(0, len(new), _BATCH)]
        score_batch = partial(_score_batch, load_network(model))
        with threadpool_limits(1):  # a core for each batch is quicker than all cores for each product
            for found in track(
                parallel_map(score_batch, batches, workers=workers), "Recognising", len(batches)
            ):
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


def load_network(model: PathLike = DEFAULT_MODEL) -> ResNet:
    """Load the network from a folder, or by name from Hugging Face, which keeps a copy for the next time."""
    safetensors = import_extra("safetensors.numpy", extra="recognition", feature="Recognisability")
    if Path(model).exists():
        path = existing_file(Path(model, _WEIGHTS_FILE) if Path(model).is_dir() else model)
    elif str(model) == DEFAULT_MODEL:
        path = _download()
    else:
        raise InputError(
            f"{model}: no such folder. Give one that holds {_WEIGHTS_FILE}, or the name {DEFAULT_MODEL}."
        )
    if checksum(path) != _WEIGHTS_SHA256:
        raise InputError(
            f"{path}: damaged, or not the weights of {DEFAULT_MODEL}, the only ones that our scores are fitted to. "
            "Delete the file and download it again."
        )
    return ResNet(safetensors.load_file(path))


def _download() -> Path:
    hub = import_extra("huggingface_hub", extra="recognition", feature="Downloading the recognition network")
    if isinstance(kept := hub.try_to_load_from_cache(DEFAULT_MODEL, _WEIGHTS_FILE), str):
        return Path(kept)
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)  # it warns of each retry
    try:
        # One question first: without a connection, the download would try for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(DEFAULT_MODEL, _WEIGHTS_FILE))
        return Path(hub.hf_hub_download(DEFAULT_MODEL, _WEIGHTS_FILE))
    except Exception as error:  # which classes depends on the HTTP library that this version uses
        raise InputError(
            f"{DEFAULT_MODEL}: cannot be downloaded from Hugging Face ({type(error).__name__}). Connect to the "
            f"internet once, or copy its {_WEIGHTS_FILE} into a folder and give that with --recognition-model."
        ) from error
    finally:
        logger.setLevel(level)
