"""Errors that a user can fix. Each message is one line: which file, where in it, what is wrong, and what to do."""

import importlib
import importlib.metadata
import json
import platform
import sys
from types import ModuleType
from urllib.parse import urlparse
from urllib.request import url2pathname


class SurpriselabError(Exception):
    """A failure that the command line reports as one line, with no traceback."""


class InputError(SurpriselabError, ValueError):
    """A file, setting or argument cannot be used as it is."""


class MissingExtraError(SurpriselabError, ImportError):
    """A feature needs an optional package that is not installed."""


def import_extra(module: str, *, extra: str, feature: str) -> ModuleType:
    """Import an optional package, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if extra == "lab" and sys.version_info >= (3, 13):
            raise MissingExtraError(
                f"{feature} needs PsychoPy, which does not run on Python {platform.python_version()}. Make an "
                f'environment with Python 3.11, and there run: pip install "{_requirement(extra)}"'
            ) from error
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra ({error.name} is missing). Install it with: "
            f'"{sys.executable}" -m pip install "{_requirement(extra)}"'
        ) from error


def _requirement(extra: str) -> str:
    """Return pip's requirement for an extra. We are not on PyPI, so it names where we were installed from."""
    origin = json.loads(importlib.metadata.distribution("surpriselab").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return f"surpriselab[{extra}] @ git+{origin['url']}"
    return f"{url2pathname(urlparse(origin.get('url', 'PATH/TO/surpriselab')).path)}[{extra}]"
