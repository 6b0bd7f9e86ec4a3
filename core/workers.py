"""How many workers to use, and where: on this computer's cores or on a Dask cluster."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from .arguments import argument
from .errors import InputError, SurpriselabError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_WORKER = 3  # queued ahead: enough to hide uneven tasks, few enough to bound memory
_CONNECT_TIMEOUT_S = 10
_POLL_INTERVAL_S = 2

_log = logging.getLogger(__name__)
_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_scheduler: ContextVar[str | None] = ContextVar("scheduler", default=None)


@contextmanager
def using_workers(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose how all the work inside a `with` block is shared out. The results do not depend on it.

    Parameters
    ----------
    workers
        How many of this computer's cores to use. None keeps the present choice, which starts as all of them.
    scheduler
        The address of a Dask scheduler, whose workers then compute the models. None keeps the present choice.

    Returns
    -------
    context manager

    Examples
    --------
    >>> from surpriselab import core, workflows
    >>> with core.using_workers(1):
    ...     scores = workflows.score_rsvp_set("sample.csv")
    """
    workers_token = _workers.set(worker_count(workers))
    scheduler_token = _scheduler.set(scheduler or _scheduler.get())
    try:
        yield
    finally:
        _workers.reset(workers_token)
        _scheduler.reset(scheduler_token)


def worker_count(workers: int | None = None) -> int:
    """Return how many workers to use.

    That is `workers` if it is given, or else the choice of `using_workers`, or else the number of cores that
    this process may use.
    """
    if workers is None:
        affinity = getattr(os, "sched_getaffinity", None)  # what a batch scheduler allots, on Linux
        return _workers.get() or (len(affinity(0)) if affinity else os.cpu_count() or 1)
    if workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    return workers


def is_on_cluster() -> bool:
    """Tell whether a Dask scheduler has been chosen."""
    return _scheduler.get() is not None


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, workers: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, computed on threads. Only a few items are read ahead.

    Threads start faster than processes, and they do run in parallel here: our kernels, Pillow, PyAV and NumPy
    release the GIL. Each task has one core, so a `parallel_map` inside it starts no more threads. `workers`
    overrides `using_workers`.
    """
    count = worker_count(workers)
    if count == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(count, initializer=partial(_workers.set, 1)) as executor:
        yield from _in_order(partial(executor.submit, function), items, lambda: count, Future.result)


def cluster_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Do what `parallel_map` does, but on the Dask cluster if one was chosen.

    Use it for tasks that take long enough to be worth sending over the network.
    """
    address = scheduler or _scheduler.get()
    if address is None:
        return parallel_map(function, items, workers=workers)
    return _on_cluster(function, items, address)


def _in_order(
    submit: Callable[[Item], Any],
    items: Iterable[Item],
    count_workers: Callable[[], int],
    wait_for: Callable[[Any], Result],
) -> Iterator[Result]:
    """Submit tasks a few ahead, and yield their results in order. Cancel the rest if the caller stops early."""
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
    distributed = import_extra("distributed", extra="cluster", feature=argument("scheduler"))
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
                return future.result(timeout=_POLL_INTERVAL_S)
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
