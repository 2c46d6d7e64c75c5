"""Recovery rates of planted waves, and the accuracy of noisy angles."""

import time
from collections.abc import Callable

import numpy as np

import spanfit
from support import problems
from support.planted import compute_angle_errors, compute_cramer_rao_bound, plant_waves


def measure_recovery(
    make: Callable[[problems.Rng], problems.Case], seeds: range
) -> tuple[int, float, float]:
    """The number recovered, their worst field error at test points, and the median seconds."""
    recovered, worst, seconds = 0, 0.0, []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        case = make(rng)
        y = case.at(case.x)
        start = time.perf_counter()
        model = spanfit.PlaneWaves(**case.options).fit(case.x, y)
        seconds.append(time.perf_counter() - start)
        if case.is_recovered_by(model.wavevectors_):
            test_points = rng.uniform(-1, 1, case.x.shape)
            truth = case.at(test_points)
            recovered += 1
            worst = max(
                worst, np.linalg.norm(model.predict(test_points) - truth) / np.linalg.norm(truth)
            )
    return recovered, worst, float(np.median(seconds))


def measure_noisy_angles(snr_db: float, seeds: range) -> tuple[int, float]:
    """The number with the right count, and their angle RMSE over the Cramér-Rao bound."""
    errors, bounds = [], []
    for seed in seeds:
        problem = plant_waves(np.random.default_rng(seed), 8, 20.0, snr_db=snr_db)
        found = spanfit.PlaneWaves(20.0).fit(problem.x, problem.y).directions_.real
        if len(found) == 8:
            errors.append(
                compute_angle_errors(np.arctan2(found[:, 1], found[:, 0]), problem.angles)
            )
            bounds.append(compute_cramer_rao_bound(problem, 20.0))
    return len(errors), float(np.linalg.norm(errors) / np.linalg.norm(bounds))


def count_empty_fits_on_noise(seeds: range, dim: int, wavenumber: float | None) -> int:
    """The number of pure-noise fields in which no wave is found."""
    empty_count = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        x, y = rng.uniform(-1, 1, (1024, dim)), rng.normal(size=(1024, 2)) @ [1, 1j]
        empty_count += spanfit.PlaneWaves(wavenumber).fit(x, y).n_waves_ == 0
    return empty_count
