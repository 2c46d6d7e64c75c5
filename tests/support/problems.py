"""Planted problems with known answers, shared by the benchmarks and the tests."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from support.planted import plant_waves

Array = np.ndarray
Rng = np.random.Generator

# Wavenumber, least gap in radians, and amplitude ratio.
FAMILIES = {
    "k20": (20.0, 0.16, 1.0),
    "k20 close": (20.0, 0.04, 10.0),
    "k8 crowded": (8.0, 0.16, 1.0),
    "k60 close": (60.0, 0.026, 10.0),
}
# Half a Fourier resolution cell of [-1, 1].
HALF_CELL = np.pi / 2


@dataclass
class Case:
    x: Array
    wavevectors: Array
    coef: Array
    options: dict[str, Any] = field(default_factory=dict)

    def at(self, x: Array) -> Array:
        return np.exp(1j * x @ self.wavevectors.T) @ self.coef

    def is_recovered_by(self, found: Array) -> bool:
        """The right count, and every wave within 1e-5 in angle or relative wavevector."""
        if len(found) != len(self.wavevectors):
            return False
        distance = np.linalg.norm(found[:, None] - self.wavevectors, axis=2).min(axis=0)
        return bool(distance.max() < 1e-5 * np.abs(self.wavevectors.real).max())


def to_wavevectors(k: float, angles: Array) -> Array:
    return k * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def make_family_case(rng: Rng, family: str, n_waves: int, n_samples: int = 1024) -> Case:
    k, gap, ratio = FAMILIES[family]
    problem = plant_waves(rng, n_waves, k, n_samples, gap, ratio)
    return Case(problem.x, to_wavevectors(k, problem.angles), problem.coef, {"wavenumber": k})


def _draw_separated(draw: Callable[[], Array], count: int) -> Array:
    vectors = [draw()]
    while len(vectors) < count:
        vector = draw()
        if np.linalg.norm(np.array(vectors) - vector, axis=1).min() >= HALF_CELL:
            vectors.append(vector)
    return np.array(vectors)


def _make_case(rng: Rng, wavevectors: Array, **options: Any) -> Case:
    count, dim = wavevectors.shape
    # Each wave peaks at an amplitude from 0.3 to 1 on the box.
    peak = np.exp(np.abs(wavevectors.imag).sum(axis=1))
    coef = np.exp(2j * np.pi * rng.random(count)) * rng.uniform(0.3, 1, count) / peak
    return Case(rng.uniform(-1, 1, (1024, dim)), wavevectors, coef, options)


def make_sphere_case(rng: Rng, k: float = 12.0, dim: int = 3) -> Case:
    def draw() -> Array:
        direction = rng.normal(size=dim)
        return k * direction / np.linalg.norm(direction)

    return _make_case(rng, _draw_separated(draw, 8), wavenumber=k)


def make_free_case(rng: Rng, dim: int, limit: float = 30.0) -> Case:
    return _make_case(rng, _draw_separated(lambda: rng.uniform(-limit, limit, dim), 8))


def make_evanescent_case(rng: Rng, max_decay: float = 0.5, k: float = 20.0) -> Case:
    """Eight waves on the circle, two of them with complex angles."""
    angles = plant_waves(rng, 8, k, 1, HALF_CELL / k).angles.astype(complex)
    chosen = rng.choice(8, 2, replace=False)
    angles[chosen] += 1j * rng.uniform(0.1, 1, 2) * max_decay * rng.choice([-1, 1], 2)
    return _make_case(rng, to_wavevectors(k, angles), wavenumber=k)


def make_damped_case(rng: Rng, dim: int, max_decay: float = 6.0) -> Case:
    """Eight free waves, two of them damped."""
    wavevectors = make_free_case(rng, dim).wavevectors.astype(complex)
    wavevectors[:2] += 1j * rng.uniform(-max_decay, max_decay, (2, dim))
    return _make_case(rng, wavevectors)


OTHER_KINDS: dict[str, Callable[[Rng], Case]] = {
    "3D, k = 12": make_sphere_case,
    "free, 1D": partial(make_free_case, dim=1),
    "free, 2D": partial(make_free_case, dim=2),
    "two evanescent, 2D": make_evanescent_case,
    "two damped, 1D": partial(make_damped_case, dim=1),
}
