"""A checksum of our own code, so that results cached by another version of it are never used."""

import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_COMPUTING_PACKAGES = ("core", "study", "stimuli", "modeling", "analysis", "workflows")


@cache
def package_checksum(package: str) -> str:
    """Return a checksum of one package's code and of the fitted weights that ship with it."""
    digest = hashlib.sha256()
    for path in sorted((_ROOT / package).rglob("*")):
        if path.suffix in (".py", ".json"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def code_checksum() -> str:
    """Return a checksum of all the code that decides a result."""
    return "-".join(map(package_checksum, _COMPUTING_PACKAGES))
