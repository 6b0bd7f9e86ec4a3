"""Getting the network's weights, from a folder or from Hugging Face."""

import logging
from pathlib import Path

from ...core.arguments import argument
from ...core.errors import InputError, import_extra
from ...core.files import PathLike, checksum, existing_file
from .network import ResNet

DEFAULT_MODEL = "timm/resnet50.a1_in1k"
_WEIGHTS_FILE = "model.safetensors"
_WEIGHTS_SHA256 = "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"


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
        # Check the connection first: without one, the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(DEFAULT_MODEL, _WEIGHTS_FILE))
        return Path(hub.hf_hub_download(DEFAULT_MODEL, _WEIGHTS_FILE))
    except Exception as error:  # the exception's class depends on which HTTP library the hub uses
        raise InputError(
            f"{DEFAULT_MODEL}: cannot be downloaded from Hugging Face ({type(error).__name__}). Connect to the "
            f"internet once, or copy its {_WEIGHTS_FILE} into a folder and give that with "
            f"{argument('recognition_model')}."
        ) from error
    finally:
        logger.setLevel(level)
