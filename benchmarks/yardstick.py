"""How the benchmarks measure, and the yardstick Y, which makes CPU times comparable between machines."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

# The authors' C++, in Y a frame.
ORIGINAL_Y = {"RSVP surprise": 0.371, "video surprise": 3.707, "saliency": 0.1815}


class Cost(NamedTuple):
    """What a process took."""

    wall_s: float
    cores: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:.1f} s, {self.cores:.1f} cores, {self.peak_mb:.0f} MB"


def python_cost(*arguments: object, **options: Any) -> Cost:
    """Run Python in a process of its own (Linux and macOS). Linux counts our own memory in its peak."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, **options).pid, 0)
    wall_s = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(status, command)
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(wall_s, (usage.ru_utime + usage.ru_stime) / wall_s, peak_mb)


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
