"""Planted 2D plane waves of one wavenumber, and the bound on the accuracy of their angles."""

from typing import NamedTuple

import numpy as np

Array = np.ndarray


class Planted(NamedTuple):
    x: Array
    y: Array
    angles: Array
    coef: Array
    noise: float


def plant_waves(
    rng: np.random.Generator,
    n_waves: int,
    k: float,
    n_samples: int = 1024,
    gap: float = 0.16,
    amplitude_ratio: float = 1.0,
    snr_db: float | None = None,
) -> Planted:
    """Sample a sum of waves, at least `gap` radians apart, at random points of [-1, 1]^2."""
    slack = rng.dirichlet(np.ones(n_waves)) * (2 * np.pi - n_waves * gap)
    angles = rng.uniform(0, 2 * np.pi) + np.cumsum(slack + gap)
    coef = np.exp(2j * np.pi * rng.random(n_waves)) * amplitude_ratio ** -rng.random(n_waves)
    x = rng.uniform(-1, 1, (n_samples, 2))
    y = evaluate_waves(x, k, angles) @ coef
    noise = 0.0 if snr_db is None else float(np.sqrt(np.mean(abs(y) ** 2) * 10 ** (-snr_db / 10)))
    y = y + noise * (rng.normal(size=n_samples) + 1j * rng.normal(size=n_samples)) / np.sqrt(2)
    return Planted(x, y, angles, coef, noise)


def evaluate_waves(x: Array, k: float, angles: Array) -> Array:
    return np.exp(1j * k * (x @ np.array([np.cos(angles), np.sin(angles)])))


def compute_angle_derivatives(x: Array, k: float, angles: Array) -> Array:
    """The derivative of each wave by its angle, divided by the wave."""
    return 1j * k * (x @ np.array([-np.sin(angles), np.cos(angles)]))


def compute_angle_errors(found: Array, true: Array) -> Array:
    """Distance from each true angle to the nearest found one; infinite if the counts differ."""
    if len(found) != len(true):
        return np.full(len(true), np.inf)
    return np.abs(np.angle(np.exp(1j * (found[:, None] - true)))).min(axis=0)


def compute_cramer_rao_bound(problem: Planted, k: float) -> Array:
    """The least standard deviation that an unbiased estimate of each angle can have."""
    b = evaluate_waves(problem.x, k, problem.angles)
    d = compute_angle_derivatives(problem.x, k, problem.angles) * b * problem.coef
    d -= b @ np.linalg.lstsq(b, d, rcond=None)[0]
    return np.sqrt(np.diag(np.linalg.inv(2 / problem.noise**2 * (d.conj().T @ d).real)))


def plant_weak_wave(rng: np.random.Generator, n_samples: int) -> Planted:
    """Seven unit waves at 20 dB, and an eighth that is 40 dB below the noise."""
    problem = plant_waves(rng, 8, 20.0, n_samples, snr_db=20)
    wave = evaluate_waves(problem.x, 20.0, problem.angles[:1])[:, 0] * problem.coef[0]
    return problem._replace(y=problem.y - wave * (1 - 0.01 * problem.noise))
