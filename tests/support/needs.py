"""What a test needs from outside the repository."""

import os
from pathlib import Path

import pytest

from surpriselab.core.errors import InputError

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def need(available, what):
    """Skip a test that cannot run here. In CI everything must be there, so it fails instead."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need_recognition_network():
    from surpriselab.modeling.recognition.download import load_network  # slow to load

    try:
        return load_network()
    except InputError:
        need(False, "the recognition network, from Hugging Face")
