"""The one way to run work in parallel: on threads or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from .errors import InputError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_WORKER = 3  # queued ahead: enough to hide uneven tasks, few enough to bound memory
_CONNECT_TIMEOUT_S = 10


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
    pending: deque[Future[Result]] = deque()
    with _executor(workers, scheduler) as (executor, slots):
        try:
            for item in items:
                pending.append(executor.submit(function, item))
                if len(pending) >= _TASKS_PER_WORKER * slots():
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def _executor(workers: int | None, scheduler: str | None) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """Yield an executor, and a function that tells how many tasks it can run at once just now."""
    count = worker_count(workers)
    if scheduler is not None:
        distributed = import_extra("distributed", extra="cluster", feature="--scheduler")
        try:
            client = distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{scheduler}: no Dask scheduler answers there. Check the address.") from error
        with client:
            # A batch system adds workers as it finds room, so ask again for every task.
            yield client.get_executor(pure=False), lambda: max(1, sum(client.nthreads().values()))
    else:
        with ThreadPoolExecutor(count) as executor:
            yield executor, lambda: count
