"""Families of functions, and encoder errors relative to the best linear basis."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import spanfit

Array = np.ndarray
Rng = np.random.Generator
# Takes points (n, dim), or each function's own (count, n, dim), to values (count, n).
Family = Callable[[Array], Array]

TRAIN_COUNT, TEST_COUNT = 500, 100
BUMP_GRID = np.linspace(0, 2 * np.pi, 100)[:, None]
TEXTBOOK: dict[str, dict[str, Any]] = {
    "one network": {},
    "separate networks": {"basis": "separate"},
    "separate, with the penalty": {"basis": "separate", "gram_penalty": 0.5, "penalty_epochs": 150},
}


def make_bumps(rng: Rng, count: int, dim: int = 1) -> Family:
    centre = rng.uniform(np.pi / 2, 3 * np.pi / 2, (count, 1, dim))
    width, height = rng.uniform(0.5, 1.5, (2, count, 1))
    return lambda x: height * np.exp(-((x - centre) ** 2).sum(axis=-1) / (2 * width**2))


def make_steps(rng: Rng, count: int) -> Family:
    location = rng.uniform(0, 2 * np.pi, (count, 1))
    return lambda x: (x[..., 0] > location).astype(float)


def make_grid(side: int, dim: int) -> Array:
    return np.stack(np.meshgrid(*[np.linspace(0, 2 * np.pi, side)] * dim), axis=-1).reshape(-1, dim)


def compute_svd_error(train: Array, test: Array, rank: int) -> float:
    """The test error of the training matrix's first right singular vectors."""
    best = np.linalg.svd(train, full_matrices=False)[2][:rank]
    return float(np.mean((test - test @ best.T @ best) ** 2))


def compute_encoder_error(encoder: spanfit.FunctionEncoder, x: Array, values: Array) -> float:
    return float(np.mean((encoder.decode(encoder.encode(x, values), x) - values) ** 2))


def compute_gram_error(encoder: spanfit.FunctionEncoder) -> float:
    basis = encoder.basis(BUMP_GRID)
    gram = basis.T @ basis * (BUMP_GRID[1, 0] - BUMP_GRID[0, 0])
    return float(np.linalg.norm(gram - np.eye(len(gram))))


def measure_bumps(seed: int) -> dict[str, float]:
    """Errors over their floors, and two absolute errors."""
    rng = np.random.default_rng(seed)
    family, test_family = make_bumps(rng, TRAIN_COUNT), make_bumps(rng, TEST_COUNT)
    train, test = family(BUMP_GRID), test_family(BUMP_GRID)
    encoder = spanfit.FunctionEncoder(n_basis=8).fit(BUMP_GRID, train)
    coef = encoder.encode(BUMP_GRID, test)
    between = (BUMP_GRID[1:] + BUMP_GRID[:-1]) / 2
    own = rng.uniform(0, 2 * np.pi, (TRAIN_COUNT, 50, 1))
    ragged = spanfit.FunctionEncoder(n_basis=8).fit(own, family(own))
    mixed = encoder.encode(BUMP_GRID, 2 * test[1:] - 3 * test[:-1])
    svd_error = compute_svd_error(train, test, 8)
    return {
        "on the grid": compute_encoder_error(encoder, BUMP_GRID, test) / svd_error,
        "between": np.mean((encoder.decode(coef, between) - test_family(between)) ** 2) / svd_error,
        "trimmed to 4": compute_encoder_error(encoder.trim(4), BUMP_GRID, test)
        / compute_svd_error(train, test, 4),
        "50 random points": compute_encoder_error(ragged, BUMP_GRID, test) / svd_error,
        "Gram error": compute_gram_error(encoder),
        "linearity": np.abs(mixed - 2 * coef[1:] + 3 * coef[:-1]).max(),
    }


def measure_error_ratio(x: Array, train: Array, test: Array, rank: int) -> tuple[float, float]:
    """The test error over the floor, and the seconds to fit."""
    start = time.process_time()
    encoder = spanfit.FunctionEncoder(n_basis=rank).fit(x, train)
    seconds = time.process_time() - start
    return compute_encoder_error(encoder, x, test) / compute_svd_error(train, test, rank), seconds


LARGE_FAMILIES: dict[str, tuple[Callable[[Rng, int], Family], Array]] = {
    "bumps on 32 x 32": (partial(make_bumps, dim=2), make_grid(32, 2)),
    "bumps on 12 x 12 x 12": (partial(make_bumps, dim=3), make_grid(12, 3)),
    "steps on 200 points": (make_steps, make_grid(200, 1)),
}


def measure_large_family(name: str, seed: int) -> tuple[float, float]:
    draw, x = LARGE_FAMILIES[name]
    rng = np.random.default_rng(seed)
    return measure_error_ratio(x, draw(rng, TRAIN_COUNT)(x), draw(rng, TEST_COUNT)(x), 32)


def measure_tecator(directory: Path, seed: int) -> tuple[float, float]:
    table = np.loadtxt(directory / "tecator.csv", delimiter=",", skiprows=1)
    curves = np.random.default_rng(seed).permutation(
        np.unique(table[:, 2].reshape(-1, 100), axis=0)
    )
    return measure_error_ratio(table[:100, 1], curves[:150], curves[150:], 8)


def fit_textbook_recipe(name: str, seed: int) -> spanfit.FunctionEncoder:
    train = make_bumps(np.random.default_rng(seed), TRAIN_COUNT)(BUMP_GRID)
    encoder = spanfit.FunctionEncoder(8, random_state=seed, training="adam", **TEXTBOOK[name])
    return encoder.fit(BUMP_GRID, train)
