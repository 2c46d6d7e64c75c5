"""Fields on [-1, 1]², the data that each method is given, and how its answer is scored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.stats import qmc

Array = NDArray[Any]
Field = Callable[[Array], Array]

# Midway between the square's resonances at 7.02 and 7.85, and low, which suits the networks.
K = 7.5
MIN_GAP = np.radians(5)
N_SAMPLES, N_BOUNDARY, N_TEST = 512, 256, 1024
# Of the fourth-order Laplacian that scores every method. It errs by about 1e-10.
STEP = 1e-3

PLANTED = [(f"{count} waves", data) for data in ("samples", "boundary") for count in (4, 8, 16)]
NOT_SPARSE = [("point source", "boundary"), ("front", "samples")]


def make_waves(count: int, rng: np.random.Generator) -> Field:
    """Random directions at least MIN_GAP apart, random phases, amplitudes from 0.5 to 1.5."""
    gaps = MIN_GAP + (2 * np.pi - count * MIN_GAP) * rng.dirichlet(np.ones(count))
    angles = np.cumsum(gaps) + rng.uniform(0, 2 * np.pi)
    coef = rng.uniform(0.5, 1.5, count) * np.exp(2j * np.pi * rng.random(count))
    return lambda x: np.exp(1j * K * x @ np.stack([np.cos(angles), np.sin(angles)])) @ coef


def make_field(name: str, rng: np.random.Generator) -> Field:
    if name.endswith(" waves"):
        return make_waves(int(name.split()[0]), rng)
    centre = rng.uniform(-0.3, 0.3, 2)
    if name == "point source":
        return lambda x: special.hankel1(0, K * np.linalg.norm(x - [1.2, centre[1]], axis=1))
    if name == "front":
        return lambda x: np.tanh((np.linalg.norm(x - centre, axis=1) - 0.5) / 0.1) + 0j
    four = make_waves(4, rng)
    return lambda x: four(x) + 4 * np.exp(-np.sum((x - centre) ** 2, axis=1) / 0.2**2)


def make_boundary_points(fractions: Array) -> Array:
    side, along = np.divmod(4 * fractions, 1)
    z = (1 + 1j * (2 * along - 1)) * 1j**side
    return np.stack([z.real, z.imag], axis=1)


def compute_rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.abs(values) ** 2)))


@dataclass
class Problem:
    """Values `y` at points `x`, inside or on the boundary, of a field scaled to unit RMS."""

    name: str
    data: str
    seed: int

    def __post_init__(self) -> None:
        rng = np.random.default_rng([self.seed, *self.name.encode()])
        field = make_field(self.name, rng)
        self.is_helmholtz = self.name not in ("front", "bump")
        # A field that is not a few waves is allowed as many as the largest that is.
        self.count = int(self.name.split()[0]) if self.name.endswith(" waves") else 16
        self.inside = 2 * qmc.Sobol(2, seed=rng).random(N_SAMPLES) - 1
        self.test = rng.uniform(-1, 1, (N_TEST, 2))
        self.test_boundary = make_boundary_points(rng.random(N_BOUNDARY))
        size = compute_rms(field(self.test))
        self.exact: Field = lambda x: field(x) / size
        boundary = make_boundary_points((np.arange(N_BOUNDARY) + 0.5) / N_BOUNDARY)
        self.x = self.inside if self.data == "samples" else boundary
        self.y = self.exact(self.x)
        self._truth = self.exact(self.test)

    def error(self, field: Field) -> float:
        return compute_rms(field(self.test) - self._truth)

    def residual(self, field: Field) -> float:
        """The misfit of the data that were given."""
        return compute_rms(field(self.x) - self.y) / compute_rms(self.y)

    def boundary_residual(self, field: Field) -> float:
        truth = self.exact(self.test_boundary)
        return compute_rms(field(self.test_boundary) - truth) / compute_rms(truth)

    def pde_residual(self, field: Field) -> float:
        """Of Δu / k² + u, by differences, so that no method's own derivatives are trusted."""
        x = self.test[: N_TEST // 4] * (1 - 2 * STEP)
        stencil = {-2: -1, -1: 16, 0: -30, 1: 16, 2: -1}
        total = sum(w * field(x + i * STEP * e) for i, w in stencil.items() for e in np.eye(2))
        return compute_rms(total / (12 * STEP**2 * K**2) + field(x))
