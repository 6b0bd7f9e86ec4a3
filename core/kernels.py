"""Compiling a function with Numba, and keeping the result in the user's cache folder.

Numba's own `cache=True` writes into the installed package, where an uninstall leaves the files behind. It also
misses a change to a kernel that another file's kernel calls.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching

from .source_code import package_checksum

Function = Callable[..., Any]


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Return a decorator like `numba.njit(**options)`, for functions that release the GIL.

    The machine code is cached until any file in the function's own package changes. A change in another
    package goes unnoticed, so a kernel must take values from other packages as arguments.
    """

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate


class _Locator(caching.UserWideCacheLocator):
    @classmethod
    def from_function(cls, py_func: Function, py_file: str) -> "_Locator":
        locator, package = cls(py_func, py_file), py_func.__module__.split(".")[1]
        folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("surpriselab")
        locator._cache_path = str(Path(folder, "kernels", f"{package}-{package_checksum(package)}"))
        return locator

    def get_source_stamp(self) -> Any:
        return self._cache_path  # which holds the checksum


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    """Numba's cache, except that the function is simply compiled again if it is damaged, full or read-only."""

    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # loading a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)
