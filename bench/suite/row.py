"""A row of the table, and the clocks behind it. All times are CPU seconds."""

import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from timing import Result, measure_best_time

BUILD = Path(os.environ["BENCH_BUILD"])
REPEAT_SECONDS = 0.15  # A call is repeated for about this long.
EQUAL_ERROR_RATIO = 1.25  # Errors of a few noisy trials cannot be told apart more finely.
ROUND_OFF = 1e-9


class Peer(NamedTuple):
    name: str
    seconds: float
    error: float | None = None


@dataclass
class Row:
    job: str
    peer: Peer
    python: float | None = None
    cpp: float | None = None
    time_command: float | None = None
    error: float | None = None
    error_tolerance: float = ROUND_OFF  # Errors below this count as equal.
    # The minimum acceptable ratio, for a row that is not a whole job against its fastest peer.
    min_ratio: float | None = None
    cause: str = "Not yet profiled."  # Shown if the row is a loss.

    @property
    def ratio(self) -> float:
        return self.peer.seconds / next(t for t in (self.python, self.cpp, self.command) if t)

    @property
    def is_accurate(self) -> bool:
        if self.error is None:
            return True
        return self.error <= max(self.error_tolerance, EQUAL_ERROR_RATIO * (self.peer.error or 0))


def measure_cpu_time(call: Callable[[], Result]) -> tuple[float, Result]:
    first, result = measure_best_time(call, 1, time.process_time)
    repeats = min(30, int(2 * REPEAT_SECONDS / first))
    return min(
        first, measure_best_time(call, repeats, time.process_time)[0]
    ) if repeats else first, result


def choose_fastest_peer(peers: Iterable[Peer], our_error: float) -> Peer:
    """The fastest of those as accurate as spanfit, or else the most accurate."""
    peers = list(peers)
    error_tolerance = max(
        ROUND_OFF, EQUAL_ERROR_RATIO * our_error, min(peer.error or 0 for peer in peers)
    )
    return min((p for p in peers if (p.error or 0) <= error_tolerance), key=lambda p: p.seconds)


def run_process(*arguments: object, **options: Any) -> str:
    words = [str(argument) for argument in arguments]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)}: {done.stderr}")
    return done.stdout


def run_timer(*arguments: object) -> list[float]:
    return [float(word) for word in run_process(BUILD / "bench/timer", *arguments).split()]


def time_command(*arguments: object, **options: Any) -> tuple[float, str]:
    """The whole process, with its start and its files."""

    def clock() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    return measure_best_time(
        lambda: run_process(BUILD / "bin/spanfit", *arguments, **options), 1, clock
    )
