"""Damped modes on a regular grid, and the comparison of spanfit with a peer that finds them."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from timing import measure_best_time

import spanfit

Complex = NDArray[np.complex128]
# Takes (samples, channels) and the true number of modes; returns each ω in exp(iωt).
Solver = Callable[[Complex, int], Complex]

BAND = (0.05, 0.45)  # In cycles per sample.
TRIALS = 5
REPEAT_SECONDS = 0.1  # A call shorter than this is repeated, and its least CPU time counts.
# Errors are in Fourier resolution cells. Further off than this, a mode counts as missed.
MAX_FOUND_ERROR = 0.1
# Below this, a difference between two errors is round-off.
ROUND_OFF = 1e-9
# The median of a few trials cannot tell errors apart more finely than this ratio.
EQUAL_ERROR_RATIO = 1.25


class Case(NamedTuple):
    samples: int
    channels: int
    modes: int
    snr_db: float


class Score(NamedTuple):
    setting: str
    seconds: float  # The mean over the trials.
    error: float  # The median over the trials of the worst mode's error.
    found: int  # The trials in which every mode was found.

    def __str__(self) -> str:
        return f"{1e3 * self.seconds:.2f} ms, {self.error:.0e}, {self.found}/{TRIALS}"


def plant_modes(rng: np.random.Generator, case: Case) -> tuple[Complex, Complex]:
    """Modes two or more cells apart, of amplitudes 0.3 to 1, that decay by up to e³."""
    gap = 2 / case.samples
    frequency = np.sort(rng.uniform(BAND[0], BAND[1] - gap * case.modes, case.modes))
    frequency += gap * np.arange(case.modes)
    omega = 2 * np.pi * frequency + 1j * rng.uniform(0.5, 3, case.modes) / case.samples
    shape = (case.modes, case.channels)
    coef = rng.uniform(0.3, 1, shape) * np.exp(2j * np.pi * rng.random(shape))
    y = np.exp(1j * np.outer(np.arange(case.samples), omega)) @ coef
    noise = (rng.normal(size=y.shape) + 1j * rng.normal(size=y.shape)) / np.sqrt(2)
    return y + np.sqrt(np.mean(np.abs(y) ** 2)) * 10 ** (-case.snr_db / 20) * noise, omega


def solve_with_spanfit(y: Complex, modes: int) -> Complex:
    """Default options: it is told neither the band nor the number of modes."""
    return spanfit.PlaneWaves().fit(np.arange(len(y), dtype=float), y).wavevectors_[:, 0]


def score_solver(setting: str, solve: Solver, problems: list[tuple[Complex, Complex]]) -> Score:
    """Each true mode is matched to the nearest one found, so spurious modes cost nothing."""
    seconds, errors = [], []
    for y, omega in problems:
        call = partial(solve, y, len(omega))
        first, found = measure_best_time(call, 1, time.process_time)
        repeats = min(20, int(REPEAT_SECONDS / first))
        seconds.append(
            measure_best_time(call, repeats, time.process_time)[0] if repeats > 1 else first
        )
        distances = np.abs(omega[:, np.newaxis] - found[np.isfinite(found)])
        errors.append(distances.min(axis=1, initial=np.inf).max() * len(y) / (2 * np.pi))
    return Score(
        setting, np.mean(seconds), np.median(errors), sum(e < MAX_FOUND_ERROR for e in errors)
    )


def compare_solvers(case: Case, settings: Mapping[str, Solver]) -> tuple[Score, Score, Score]:
    """The scores of spanfit, of the peer's best setting, and of its first."""
    rng = np.random.default_rng(case[:3])
    problems = [plant_modes(rng, case) for _ in range(TRIALS)]
    ours = score_solver("default", solve_with_spanfit, problems)
    theirs = [score_solver(name, solve, problems) for name, solve in settings.items()]
    complete = [s for s in theirs if s.found == max(s.found for s in theirs)]
    error_tolerance = max(
        ROUND_OFF,
        EQUAL_ERROR_RATIO * min(s.error for s in complete),
        EQUAL_ERROR_RATIO * ours.error,
    )
    return (
        ours,
        min((s for s in complete if s.error <= error_tolerance), key=lambda s: s.seconds),
        theirs[0],
    )


def print_comparison(cases: list[Case], settings: Mapping[str, Solver]) -> None:
    """Prints a Markdown table. The first setting is the peer's default."""
    print(
        "| Samples × channels | Modes | SNR, dB | spanfit | Peer, best setting | Ratio "
        "| Peer, default | Ratio |\n" + "|---" * 8 + "|"
    )
    for case in cases:
        ours, best, default = compare_solvers(case, settings)
        cells = [f"{case.samples} × {case.channels}", case.modes, f"{case.snr_db:g}", ours]
        cells += [f"{best} ({best.setting})", f"{best.seconds / ours.seconds:.3g}"]
        cells += [default, f"{default.seconds / ours.seconds:.3g}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
