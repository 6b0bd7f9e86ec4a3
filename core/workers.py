"""The one way to run work in parallel: on threads or on a Dask cluster."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from .errors import InputError, SurpriselabError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_WORKER = 3  # queued ahead: enough to hide uneven tasks, few enough to bound memory
_CONNECT_TIMEOUT_S = 10
_PATIENCE_S = 2

_log = logging.getLogger(__name__)


def worker_count(workers: int | None = None) -> int:
    """Return `workers`, or for None the number of cores that this process may use."""
    if workers is None:
        affinity = getattr(os, "sched_getaffinity", None)  # what a batch scheduler allots, on Linux
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    return workers


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, drawing only a few items ahead.

    Threads start at once, and our kernels, Pillow, PyAV and NumPy release the interpreter's lock.

    Parameters
    ----------
    workers
        How many tasks run at once; all cores by default.
    scheduler
        The address of a Dask scheduler, whose workers then do the work.
    """
    if scheduler is None and worker_count(workers) == 1:
        yield from map(function, items)
        return
    if scheduler is not None:
        yield from _on_cluster(function, items, scheduler)
        return
    count = worker_count(workers)
    with ThreadPoolExecutor(count) as executor:
        yield from _in_order(partial(executor.submit, function), items, lambda: count, Future.result)


def _in_order(
    submit: Callable[[Item], Any],
    items: Iterable[Item],
    count_workers: Callable[[], int],
    wait_for: Callable[[Any], Result],
) -> Iterator[Result]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= _TASKS_PER_WORKER * count_workers():
                yield wait_for(pending.popleft())
        while pending:
            yield wait_for(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def _on_cluster(function: Callable[[Item], Result], items: Iterable[Item], address: str) -> Iterator[Result]:
    distributed = import_extra("distributed", extra="cluster", feature="--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there. Check the address.") from error

    def count_workers() -> int:
        return sum(client.nthreads().values())  # a batch system adds workers as it finds room

    def wait_for(future: Any) -> Result:
        has_warned = False
        while not future.done():
            with suppress(TimeoutError):
                return future.result(timeout=_PATIENCE_S)
            if not has_warned and not count_workers():
                _log.warning("%s: the Dask scheduler has no workers. Waiting for one; Ctrl-C stops.", address)
                has_warned = True
        return future.result()

    cure = "Give the command again: the work that was finished is in the cache."
    with client:
        try:
            submit = partial(client.submit, function, pure=False)
            yield from _in_order(submit, items, lambda: max(1, count_workers()), wait_for)
        except distributed.KilledWorker as error:
            raise SurpriselabError(
                f"{address}: Dask's workers keep dying. Give them more memory. {cure}"
            ) from error
        except Exception as error:
            lost = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if not lost and client.status == "running":
                raise  # the task's own error
            raise SurpriselabError(
                f"{address}: the Dask scheduler has stopped. Restart it. {cure}"
            ) from error
