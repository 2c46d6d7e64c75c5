"""Calls to the C++ engine, which finds, refines and prunes waves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .. import _core
from .._arrays import as_numbers, as_weights
from .._core import Error
from .._plane_waves import PlaneWaves
from ._checks import Array, Data, to_numpy
from ._equation import Equation

# An equation's values are assumed accurate to this many ULPs.
VALUE_ULPS = 16
# The options of `PlaneWaves` that a layer does not set itself.
OPTIONS = ("band", "false_alarm", "prune_tolerance", "seed", "threads")

Samples = tuple[Array, Array, Array | None]


def as_samples(x: Data, y: Data, weight: Data | None) -> Samples:
    """Flatten batch axes: x is (..., dim), y is (...) or (..., q), and weight is (...)."""
    points, values = as_numbers("x", to_numpy(x), real=True), as_numbers("y", to_numpy(y))
    points = points.reshape(-1, 1) if points.ndim < 2 else points
    batch = points.shape[:-1]
    if points.size == 0:
        raise Error("x is empty")
    if batch not in (values.shape, values.shape[:-1]):
        raise Error(f"y must have the shape {batch}, or one more axis, not {values.shape}")
    weights = None if weight is None else to_numpy(weight)
    if weights is not None and weights.shape != batch:
        raise Error(f"weight must have the shape {batch}, not {weights.shape}")
    points = points.reshape(-1, points.shape[-1])
    return points, values.reshape(len(points), -1), None if weights is None else weights.ravel()


def check_options(options: dict[str, Any]) -> dict[str, Any]:
    if unknown := options.keys() - OPTIONS:
        raise Error(f"there is no option {min(unknown)}; the engine's are {', '.join(OPTIONS)}")
    return options


def adapt_to_samples(
    samples: Samples, waves: PlaneWaves, births: bool, prune: bool, max_waves: int
) -> Array:
    x, y, weight = samples
    weights = as_weights("weight", weight, len(x))
    return _core.adapt_to_samples(
        x, y, weights, waves._make_options(x.shape[1]), births, prune, max_waves
    )


def as_rows(equations: Equation | Sequence[Equation]) -> tuple[Array, Array, Array, float]:
    """Return the points, factors and values of all equations, and the values' precision."""
    equation_list = [equations] if isinstance(equations, Equation) else equations
    if not (
        isinstance(equation_list, Sequence)
        and equation_list
        and all(isinstance(e, Equation) for e in equation_list)
    ):
        raise Error("equations must be one Equation, or a list of them")
    if len({e.x.shape[1] for e in equation_list}) > 1:
        raise Error("the points of all equations must have the same number of coordinates")
    x, factors, values = map(
        np.concatenate, zip(*(e.to_engine_rows() for e in equation_list), strict=True)
    )
    return x, factors, values, VALUE_ULPS * max(torch.finfo(e.x.dtype).eps for e in equation_list)


def are_rows_real(rows: tuple[Array, Array, Array, float]) -> bool:
    return not (rows[1].imag.any() or rows[2].imag.any())


def adapt_to_rows(
    rows: tuple[Array, Array, Array, float],
    waves: PlaneWaves,
    births: bool,
    prune: bool,
    max_waves: int,
) -> Array:
    x, factors, values, precision = rows
    options = waves._make_options(x.shape[1])
    return _core.adapt_to_equation(
        x, factors, values, are_rows_real(rows), precision, options, births, prune, max_waves
    )


def match_waves(old: Array, new: Array, *, mirrored: bool) -> tuple[Array, Array]:
    """Match greedily by distance. Return each new wave's old index or -1, and the new waves.

    If `mirrored`, k and -conj(k) are the same wave, and the one nearer its match is returned.
    """
    variants = np.stack([new, -new.conj() if mirrored else new])
    distances = np.linalg.norm(variants[:, :, np.newaxis] - old, axis=-1)
    matches, aligned = np.full(len(new), -1), new.copy()
    for _ in range(min(len(old), len(new))):
        variant, i, j = np.unravel_index(distances.argmin(), distances.shape)
        matches[i], aligned[i] = j, variants[variant, i]
        distances[:, i, :] = distances[:, :, j] = np.inf
    return matches, aligned
