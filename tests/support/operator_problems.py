"""Pairs of functions for operator learning, shared by the tests and the benchmark.

The problems follow Ingebrand, Thorpe, Goswami, Kumar and Topcu, "Basis-to-Basis Operator Learning
Using Function Encoders".
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

Floats = NDArray[np.float64]


class Pairs(NamedTuple):
    """In the order of `Operator.fit`'s arguments."""

    x_in: Floats
    inputs: Floats
    x_out: Floats
    outputs: Floats


def compute_relative_error(found: Floats, truth: Floats) -> float:
    return float(np.linalg.norm(found - truth) / np.linalg.norm(truth))


def compute_mse(found: Floats, truth: Floats) -> float:
    return float(np.mean((found - truth) ** 2))


def _make_polynomial_pairs(given: Floats, expected: Floats, rng: np.random.Generator) -> Pairs:
    """Each column of coefficients, at its own 100 random points of [-10, 10] on each side."""
    x_in, x_out = rng.uniform(-10, 10, (2, given.shape[1], 100, 1))

    def sample(coef: Floats, x: Floats) -> Floats:
        return polynomial.polyval(x[..., 0], coef[..., np.newaxis], tensor=False)

    return Pairs(x_in, sample(given, x_in), x_out, sample(expected, x_out))


def make_derivative_pairs(count: int, rng: np.random.Generator) -> Pairs:
    cubics = rng.uniform(-0.06, 0.06, (4, count))
    return _make_polynomial_pairs(cubics, polynomial.polyder(cubics), rng)


def make_antiderivative_pairs(count: int, rng: np.random.Generator) -> Pairs:
    quadratics = rng.uniform(-0.6, 0.6, (3, count))
    return _make_polynomial_pairs(quadratics, polynomial.polyint(quadratics), rng)


def _compute_covariance_root(x: Floats, length: float) -> Floats:
    """R, where R Rᵀ is the covariance of a unit-variance RBF Gaussian process."""
    values, vectors = np.linalg.eigh(np.exp(-0.5 * (np.subtract.outer(x, x) / length) ** 2))
    return (vectors * np.sqrt(values.clip(0))) @ vectors.T


def make_darcy_1d_pairs(count: int, rng: np.random.Generator) -> Pairs:
    """From u to s, where -((0.2 + s²) s')' = u on [0, 1] with zero ends, on 40 points.

    w = 0.2 s + s³/3 solves -w'' = u. That is solved on a grid 8 times finer than the samples.
    """
    refinement = 8
    x = np.linspace(0, 1, 39 * refinement + 1)
    source = rng.standard_normal((count, len(x))) @ _compute_covariance_root(x, 0.04)
    green = np.minimum.outer(x, x) - np.outer(x, x)
    w = source @ green[:, ::refinement] * x[1]
    root = np.sqrt(2.25 * w**2 + 0.2**3)  # Cardano's formula.
    solution = np.cbrt(1.5 * w + root) + np.cbrt(1.5 * w - root)
    return Pairs(x[::refinement], source[:, ::refinement], x[::refinement], solution)


def _solve_darcy_2d(coefficient: Floats) -> Floats:
    """Five-point differences, with the coefficient averaged onto the cells' faces."""
    inner = len(coefficient) - 2
    down = 0.5 * (coefficient[1:, 1:-1] + coefficient[:-1, 1:-1])
    across = 0.5 * (coefficient[1:-1, 1:] + coefficient[1:-1, :-1])
    bands = np.zeros((inner + 1, inner, inner))
    bands[0] = down[1:] + down[:-1] + across[:, 1:] + across[:, :-1]
    bands[1, :, :-1] = -across[:, 1:-1]
    bands[inner, :-1] = -down[1:-1]
    source = np.full(inner**2, (inner + 1.0) ** -2)
    solution = solveh_banded(bands.reshape(inner + 1, -1), source, lower=True)
    return np.pad(solution.reshape(inner, inner), 1)


def make_darcy_2d_pairs(count: int, rng: np.random.Generator) -> Pairs:
    """From a to s, where -∇·(a∇s) = 1 on the unit square with zero edges, on 17 x 17 points.

    log a is an RBF Gaussian process of length 0.3 and deviation 0.5. The solver's grid is twice as
    fine as the samples.
    """
    axis = np.linspace(0, 1, 33)
    root = _compute_covariance_root(axis, 0.3)
    fields = np.exp(0.5 * root @ rng.standard_normal((count, len(axis), len(axis))) @ root)
    solutions = np.array([_solve_darcy_2d(field) for field in fields])
    x = np.stack(np.meshgrid(axis[::2], axis[::2], indexing="ij"), axis=-1).reshape(-1, 2)
    inputs, outputs = (side[:, ::2, ::2].reshape(count, -1) for side in (fields, solutions))
    return Pairs(x, inputs, x, outputs)
