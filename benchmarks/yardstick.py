"""The yardstick Y, which makes CPU times comparable between machines."""

import statistics
import time
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln


def cpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the median CPU time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def yardstick_seconds() -> float:
    """Return Y: the CPU time of SciPy's gammaln on ten million values."""
    values = np.random.default_rng(0).uniform(0.5, 50, 10_000_000)
    buffer = np.ones_like(values)
    return cpu_seconds(lambda: gammaln(values, out=buffer))
