"""The wave packet: how many real unknowns reach an error, for us and for random sine features.

The features are sin(w·x + b). Only their coefficients are counted, and they get the best of several
distributions of w, bandwidths and boundary weights, chosen with the exact solution in hand.
"""

import argparse
import itertools
import time

import numpy as np
from numpy.typing import NDArray

import spanfit

Floats = NDArray[np.float64]

SEEDS = 3
BANDWIDTHS = {"normal": (8.0, 10.0, 12.0), "square": (20.0, 24.0, 28.0), "disk": (24.0, 28.0, 32.0)}
BOUNDARY_WEIGHTS = (100.0, 1000.0)


def evaluate_packet(x: Floats) -> Floats:
    return np.asarray(np.exp(-8 * (x**2).sum(axis=1)) * np.cos(12 * x[:, 0]))


def evaluate_k_squared(x: Floats) -> Floats:
    return 100 * (1 + 0.3 * x[:, 1])


def evaluate_source(x: Floats) -> Floats:
    r2 = (x**2).sum(axis=1)
    cross = 384 * x[:, 0] * np.exp(-8 * r2) * np.sin(12 * x[:, 0])
    return np.asarray((256 * r2 - 32 - 144 + evaluate_k_squared(x)) * evaluate_packet(x) + cross)


def make_grid(axis: Floats) -> Floats:
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


TEST_POINTS = make_grid((np.arange(60) + 0.5) / 30 - 1)


def compute_error(values: Floats) -> float:
    return float(
        np.linalg.norm(values - evaluate_packet(TEST_POINTS))
        / np.linalg.norm(evaluate_packet(TEST_POINTS))
    )


def draw_wavevectors(rng: np.random.Generator, kind: str, n: int) -> Floats:
    if kind == "normal":
        return rng.normal(size=(n, 2))
    if kind == "square":
        return rng.uniform(-1, 1, (n, 2))
    angle = rng.uniform(0, 2 * np.pi, n)
    return np.asarray(np.sqrt(rng.uniform(size=(n, 1))) * np.c_[np.cos(angle), np.sin(angle)])


def measure_feature_error(n: int, setting: tuple[str, float, float], seed: int) -> float:
    kind, bandwidth, weight = setting
    rng = np.random.default_rng(seed)
    w, b = bandwidth * draw_wavevectors(rng, kind, n), rng.uniform(0, 2 * np.pi, n)
    inside = make_grid(np.linspace(-1, 1, int(2 * np.sqrt(n))))
    edge = inside[np.abs(inside).max(axis=1) == 1]
    symbol = evaluate_k_squared(inside)[:, None] - (w**2).sum(axis=1)
    rows = np.vstack([symbol * np.sin(inside @ w.T + b), weight * np.sin(edge @ w.T + b)])
    values = np.r_[evaluate_source(inside), weight * evaluate_packet(edge)]
    coef = np.linalg.lstsq(rows, values, rcond=1e-15)[0]
    return compute_error(np.sin(TEST_POINTS @ w.T + b) @ coef)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tol", type=float, default=1e-5)
    tol = parser.parse_args().tol

    settings = [
        (kind, bandwidth, weight)
        for kind, bandwidths in BANDWIDTHS.items()
        for bandwidth, weight in itertools.product(bandwidths, BOUNDARY_WEIGHTS)
    ]
    for n in range(400, 2001, 50):
        best = min(settings, key=lambda setting: measure_feature_error(n, setting, 0))
        median = np.median([measure_feature_error(n, best, seed) for seed in range(SEEDS)])
        print(f"{n} random features: error {median:.1e} with {best}", flush=True)
        if median <= tol:
            break

    start = time.perf_counter()
    solution = spanfit.solve_helmholtz(
        spanfit.Box([-1, -1], [1, 1]),
        wavenumber=lambda x: np.sqrt(evaluate_k_squared(x)),
        boundary=spanfit.Dirichlet(evaluate_packet),
        source=evaluate_source,
        tol=tol,
    )
    seconds = time.perf_counter() - start
    unknowns = solution.summary.n_unknowns
    print(
        f"spanfit: {unknowns} real unknowns, "
        f"error {compute_error(solution.predict(TEST_POINTS)):.1e}, "
        f"{seconds:.3f} s: {unknowns / n:.2f} of the features' unknowns"
    )


if __name__ == "__main__":
    main()
