"""Planted fields on [-1, 1] in each coordinate, and their fit through all three interfaces."""

from functools import partial
from typing import NamedTuple

import numpy as np

import spanfit

from . import nufft_baseline
from .row import Peer, Row, measure_cpu_time, run_timer, time_command

Array = np.ndarray
Rng = np.random.Generator
CELL = np.pi  # One Fourier resolution cell.
MANY_COLUMNS_CAUSE = (
    "The baseline is told the count, keeps that many mixtures of the columns, and returns only "
    "wavevectors. spanfit also scans and sweeps all the columns, for weak waves and amplitudes."
)


class Field(NamedTuple):
    x: Array
    y: Array
    draw_wavevectors: Array
    snr_db: float | None = None
    side: int | None = None  # The points along each axis, if they form a grid.

    def describe(self) -> str:
        (n, dim), columns = self.x.shape, self.y.size // len(self.x)
        words = [f"{dim}D {'grid' if self.side else 'scattered'}", f"{n:,} samples"]
        words += [f"{columns:,} columns"] * (columns > 1) + [f"{len(self.wavevectors)} waves"]
        return ", ".join([*words, "exact" if self.snr_db is None else f"{self.snr_db:g} dB"])

    def error(self, found: Array) -> float:
        """The RMS distance to the nearest wave found, in cells. A wrong count is infinite."""
        if len(found) != len(self.wavevectors):
            return np.inf
        distance = np.linalg.norm(found[:, None] - self.wavevectors, axis=2).min(axis=0)
        return float(np.sqrt(np.mean(distance**2)) / CELL)


def make_points(rng: Rng, dim: int, count: int, on_grid: bool) -> tuple[Array, int | None]:
    if not on_grid:
        return rng.uniform(-1, 1, (count, dim)), None
    side = round(count ** (1 / dim))
    axes = np.meshgrid(*[np.linspace(-1, 1, side)] * dim, indexing="ij")
    return np.stack(axes, axis=-1).reshape(-1, dim), side


def draw_wavevectors(
    rng: Rng, dim: int, count: int, limit: float, on_sphere: bool = False
) -> Array:
    """At least two cells apart."""
    found = np.empty((0, dim))
    while len(found) < count:
        k = rng.uniform(-limit, limit, dim)
        k *= limit / np.linalg.norm(k) if on_sphere else 1
        if np.linalg.norm(found - k, axis=1).min(initial=np.inf) >= 2 * CELL:
            found = np.r_[found, [k]]
    return found


def plant_field(
    rng: Rng,
    dim: int,
    samples: int,
    waves: int,
    snr_db: float | None = None,
    on_grid: bool = False,
    columns: int = 1,
    wavenumber: float | None = None,
) -> Field:
    """Amplitudes are from 0.3 to 1. Free waves reach 0.7 of the mean Nyquist wavenumber."""
    x, side = make_points(rng, dim, samples, on_grid)
    limit = wavenumber or 0.35 * CELL * samples ** (1 / dim)
    k = draw_wavevectors(rng, dim, waves, limit, wavenumber is not None)
    coef = rng.uniform(0.3, 1, (waves, columns)) * np.exp(2j * np.pi * rng.random((waves, columns)))
    y = np.concatenate(
        [np.exp(1j * (x[r] @ k.T)) @ coef for r in nufft_baseline.make_row_chunks(x, k)]
    )
    if snr_db is not None:
        level = np.linalg.norm(coef) / np.sqrt(2 * columns) * 10 ** (-snr_db / 20)
        y += level * rng.standard_normal((len(x), 2 * columns)).view(complex)
    return Field(x, y[:, 0] if columns == 1 else y, k, snr_db, side)


def fit_with_baseline(field: Field) -> Array:
    """Its last step is as long as it may be without costing accuracy."""
    tol = 1e-5 if field.snr_db is None else 1e-2
    waves, limit = len(field.wavevectors), np.abs(field.wavevectors).max()
    try:
        return nufft_baseline.fit_wavevectors(field.x, field.y, waves, limit, field.side, tol)
    except np.linalg.LinAlgError:
        return field.wavevectors[:0]


def time_baseline(field: Field) -> Peer:
    seconds, found = measure_cpu_time(partial(fit_with_baseline, field))
    return Peer(f"NumPy with {'an FFT' if field.side else 'FINUFFT'}", seconds, field.error(found))


def time_python_fit(field: Field, wavenumber: float | None = None) -> tuple[float, float]:
    """The time and the error, with default options."""
    seconds, model = measure_cpu_time(partial(spanfit.PlaneWaves(wavenumber).fit, field.x, field.y))
    return seconds, field.error(model.wavevectors_)


def add_native_times(row: Row, field: Field, wavenumber: float | None = None) -> Row:
    np.save("x.npy", field.x)
    np.save("y.npy", field.y)
    given = [] if wavenumber is None else [wavenumber]
    row.cpp = run_timer("fit", "x.npy", "y.npy", *given)[0]
    row.command = time_command("fit", "x.npy", "y.npy", *(f"--wavenumber={k}" for k in given))[0]
    return row
