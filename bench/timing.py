"""What the benchmarks share: one thread for everyone, and a fair way to time a call."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def require_one_thread() -> None:
    """Every library reads OMP_NUM_THREADS as it loads, so it must be set from outside."""
    if os.environ.get("OMP_NUM_THREADS") != "1":
        raise SystemExit("Run this with OMP_NUM_THREADS=1, so that everyone gets one thread.")


def measure_best_time(
    call: Callable[[], Result], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Result]:
    """The least of several timings, in seconds, and the result."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = call()
        seconds.append(clock() - start)
    return min(seconds), result
