"""Evaluating a model, against FINUFFT and NumPy."""

from collections.abc import Callable, Iterator
from functools import partial

import finufft
import numpy as np

import spanfit

from .fields import Array, draw_wavevectors, make_points
from .nufft_baseline import make_row_chunks
from .row import Peer, Row, choose_fastest_peer, measure_cpu_time, run_timer, time_command

TOLERANCE = 1e-12
LIMITS = {1: 3000.0, 2: 100.0, 3: 30.0}  # Of each component of a wavevector.
# Dimensions, points, waves, and whether on a grid.
CASES = [
    (2, 100, 4, False),
    (2, 1_000_000, 8, False),
    (1, 1_000_000, 256, False),
    (2, 500_000, 256, False),
    (3, 200_000, 256, False),
    (1, 1_000_000, 256, True),
    (2, 1_000_000, 8, True),
    (2, 1_000_000, 256, True),
    (3, 512_000, 64, True),
]
SAME_PRODUCT_CAUSE = (
    "Both take a matrix product. NumPy is given the grid's axes, where spanfit reads every "
    "point to learn that they form a grid."
)
DIRECT_SUM_CAUSE = (
    "spanfit sums every wave at every point; FINUFFT's cost hardly grows with the waves."
)


def sum_directly(x: Array, k: Array, coef: Array) -> Array:
    return np.concatenate([np.exp(1j * (x[rows] @ k.T)) @ coef for rows in make_row_chunks(x, k)])


def sum_with_scattered_nufft(x: Array, k: Array, coef: Array) -> Array:
    transform = getattr(finufft, f"nufft{x.shape[1]}d3")
    return transform(*k.T.copy(), coef, *x.T.copy(), eps=TOLERANCE, nthreads=1)


def sum_with_grid_nufft(side: int, k: Array, coef: Array) -> Array:
    step, transform = 2 / (side - 1), getattr(finufft, f"nufft{k.shape[1]}d1")
    moved = coef * np.exp(1j * k.sum(axis=1) * (side // 2 * step - 1))
    shape = (side,) * k.shape[1]
    reachable = max(TOLERANCE, 2e-16 * side)  # It refuses less.
    return transform(*(step * k.T).copy(), moved, shape, eps=reachable, nthreads=1).ravel()


def sum_separably(side: int, k: Array, coef: Array) -> Array:
    """One matrix product. A line is folded into a square."""
    axis = np.linspace(-1, 1, side)
    if k.shape[1] == 1:
        fold = round(side**0.5)
        axes, k = [axis[::fold], axis[:fold] + 1], np.tile(k, 2)
    else:
        axes = [axis] * k.shape[1]
    *outer, last = (np.exp(1j * np.outer(a, rates)) for a, rates in zip(axes, k.T, strict=True))
    for factor in outer:
        coef = coef[..., None, :] * factor
    return (coef.reshape(-1, len(k)) @ last.T).ravel()


def time_prediction(
    rng: np.random.Generator, dim: int, count: int, waves: int, on_grid: bool
) -> Row:
    k = draw_wavevectors(rng, dim, waves, LIMITS[dim])
    known = rng.uniform(-1, 1, (8 * waves, dim))
    model = spanfit.PlaneWaves(n_waves=waves, evanescent=False, start=k, frozen=True)
    model.fit(known, sum_directly(known, k, np.exp(2j * np.pi * rng.random(waves))))
    k, coef = model.wavevectors_, model.coef_
    x, side = make_points(rng, dim, count, on_grid)
    checked = rng.choice(len(x), 100)
    truth = sum_directly(x[checked], k, coef)

    def timed(call: Callable[[], Array]) -> tuple[float, float]:
        seconds, values = measure_cpu_time(call)
        return seconds, float(np.linalg.norm(values[checked] - truth) / np.linalg.norm(truth))

    if side:
        peers = {
            "FINUFFT": partial(sum_with_grid_nufft, side),
            "NumPy, separable": partial(sum_separably, side),
        }
    else:
        peers = {"FINUFFT": partial(sum_with_scattered_nufft, x)}
        peers |= {"NumPy": partial(sum_directly, x)} if waves <= 16 else {}
    seconds, error = timed(partial(model.predict, x))
    peer = choose_fastest_peer(
        (Peer(name, *timed(partial(f, k, coef))) for name, f in peers.items()), error
    )
    model.save("model.spanfit")
    np.save("x.npy", x)
    return Row(
        f"Predict: {dim}D {'grid' if side else 'scattered'}, {len(x):,} points, {waves} waves",
        peer,
        seconds,
        run_timer("predict", "model.spanfit", "x.npy")[0],
        time_command("predict", "model.spanfit", "x.npy", "-o", "out.npy")[0],
        error,
        cause=SAME_PRODUCT_CAUSE if side else DIRECT_SUM_CAUSE,
    )


def generate_rows() -> Iterator[Row]:
    rng = np.random.default_rng(803)
    return (time_prediction(rng, *case) for case in CASES)
