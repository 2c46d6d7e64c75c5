"""The user's own models against Ceres and SciPy, and the linear solve against SciPy."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, optimize

import spanfit

from .fields import Array
from .row import BUILD, Peer, Row, measure_cpu_time, run_process

FIXED_COST_CAUSE = (
    "On so few samples the fixed costs show: checks, standard errors and the summary."
)


def compare_with_ceres() -> Iterator[Row]:
    """Ceres counts only where it reaches spanfit's cost, so the accuracy is equal."""
    for line in run_process(BUILD / "bench/versus_ceres").splitlines()[2:]:
        model, n, columns, ours, theirs = (cell.strip() for cell in line.split("|")[1:6])
        if theirs and "fit_plane_waves" not in model:
            job = f"Separable: {model}, {int(n):,} × {columns} samples"
            yield Row(
                job,
                Peer("Ceres", float(theirs) / 1e3),
                cpp=float(ours) / 1e3,
                cause=FIXED_COST_CAUSE,
            )


def compare_with_scipy(rng: np.random.Generator, count: int) -> Row:
    """Both get derivatives, and SciPy the best coefficients for the start."""
    t, rates, start = np.linspace(0, 1, count), np.array([2.0, 9, 40]), np.array([3.0, 6, 55])

    def basis(x: Array, theta: Array) -> Array:
        return np.exp(-np.outer(theta, x)).T

    def slopes(x: Array, theta: Array) -> Array:
        return -x[:, None] * basis(x, theta)

    def jacobian(p: Array) -> Array:
        decays = basis(t, p[:3])
        return np.c_[-t[:, None] * decays * p[3:], decays]

    y = basis(t, rates).sum(axis=1) + 1e-3 * rng.normal(size=count)
    first = np.r_[start, np.linalg.lstsq(basis(t, start), y)[0]]
    theirs, found = measure_cpu_time(
        lambda: optimize.leastsq(lambda p: basis(t, p[:3]) @ p[3:] - y, first, Dfun=jacobian)[0]
    )
    seconds, fit = measure_cpu_time(
        lambda: spanfit.fit_separable(basis, start, t, y, jacobian=slopes)
    )
    errors = [float(np.abs(theta / rates - 1).max()) for theta in (fit.theta, found[:3])]
    job = f"Separable in Python: 3 decays, {count:,} samples"
    peer = Peer("SciPy, MINPACK", theirs, errors[1])
    return Row(job, peer, seconds, error=errors[0], cause=FIXED_COST_CAUSE)


def time_ridge_solve(rng: np.random.Generator, count: int, functions: int) -> Row:
    basis, coef = rng.normal(size=(count, functions)), rng.normal(size=functions)
    y = basis @ coef
    seconds, ours = measure_cpu_time(lambda: spanfit.ridge_solve(basis, y))
    theirs, found = measure_cpu_time(
        lambda: linalg.cho_solve(linalg.cho_factor(basis.T @ basis), basis.T @ y)
    )
    peer = Peer("SciPy, Cholesky", theirs, np.abs(found - coef).max())
    cause = "spanfit checks the input, and takes a second pass to refine the answer."
    job = f"Ridge solve: {count:,} × {functions}"
    return Row(job, peer, seconds, error=np.abs(ours - coef).max(), cause=cause)


def generate_rows() -> Iterator[Row]:
    rng = np.random.default_rng(805)
    yield from compare_with_ceres()
    yield from (compare_with_scipy(rng, count) for count in (300, 100_000))
    yield time_ridge_solve(rng, 200_000, 24)
