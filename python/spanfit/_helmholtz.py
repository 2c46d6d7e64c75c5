"""Linear second-order equations, solved as sums of waves."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_numbers, take_real_if
from ._core import Error
from ._domain import Domain, as_list, as_real, get_dimension, pack_domain
from ._estimator import Summary
from ._model import Model
from ._problem import (
    Boundary,
    Incident,
    Material,
    NumberOrFunction,
    pack_boundary,
    pack_equation,
    pack_function,
    pack_incident,
    pack_material,
    pack_samples,
)
from ._report import Drawing, draw_samples


class ToleranceWarning(RuntimeWarning):
    """A solve ended above its tolerance. `summary.status` gives the cause."""


@dataclass(eq=False)
class Waves:
    """The sum of coef · exp(i wavevectors·(x − centre) − peak), strongest first.

    `peak` is zero for a real wavevector, and keeps an evanescent wave from overflowing.
    `learned` is true if the wavevectors were fitted, and false if they are fixed.
    """

    wavevectors: NDArray[Any] = field(repr=False)
    coef: NDArray[np.complex128] = field(repr=False)
    peak: NDArray[np.float64] = field(repr=False)
    centre: NDArray[np.float64]
    learned: bool


@dataclass(eq=False)
class Cell(Waves):
    """A part of the domain, within the box from `low` to `high`, and its plane waves.

    `material` is 0, or one more than the index in `materials`. At a corner, or far from an
    obstacle, the field has other terms too.
    """

    wavenumber: float
    material: int
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    @property
    def directions(self) -> NDArray[Any]:
        """(waves, dim), with d·d = 1. Complex if a wave is evanescent."""
        return np.asarray(self.wavevectors / self.wavenumber)


def _wave_fields(waves: dict[str, Any], dim: int) -> dict[str, Any]:
    coef = np.array(waves["coef"], np.complex128)
    order = np.argsort(-np.abs(coef), kind="stable")
    vectors = waves["wavevectors"].reshape(-1, dim)[order]
    return {
        "wavevectors": take_real_if(not vectors.imag.any(), vectors),
        "coef": coef[order],
        "peak": np.array(waves["peak"])[order],
        "centre": np.array(waves["centre"] or [0.0] * dim),
        "learned": waves["learned"],
    }


class HelmholtzSolution(Model[_core.HelmholtzModel]):
    """A solved field. It is real if the problem is, and NaN outside the domain."""

    def __init__(self, model: _core.HelmholtzModel) -> None:
        self._model = model

    def predict(self, x: ArrayLike, *, threads: int | None = None) -> NDArray[Any]:
        """Return the field (n,) at points (n, dim). With incident waves, the total field."""
        return self._evaluate(self._model.predict, x, threads)[..., 0]

    def gradient(self, x: ArrayLike, *, threads: int | None = None) -> NDArray[Any]:
        """Return its gradient, (n, dim)."""
        return self._evaluate(self._model.gradient, x, threads)

    def scattered(self, x: ArrayLike, *, threads: int | None = None) -> NDArray[Any]:
        """Return the field minus the incident waves, (n,)."""
        return self._evaluate(self._model.scattered, x, threads)[..., 0]

    def draw(self, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Drawing:
        """Return the model's figures for a notebook, compared with any values y at points x."""
        return draw_samples(self._model, x, y, None)

    @cached_property
    def summary(self) -> Summary:
        """`status`, `converged`, `estimated_error`, `residual`, `stability`, `notes` and more."""
        return Summary(self._model.summary())

    @property
    def n_waves(self) -> int:
        """The number of basis functions, summed over all cells."""
        return int(self.summary.n_waves)

    @cached_property
    def cells(self) -> list[Cell]:
        """The parts of the domain, each with its own waves."""
        return [
            Cell(
                **_wave_fields(cell["waves"], self._fields["dim"]),
                wavenumber=cell["wavenumber"],
                material=cell["material"],
                low=np.array(cell["low"]),
                high=np.array(cell["high"]),
            )
            for cell in self._fields["cells"]
        ]

    @cached_property
    def free_waves(self) -> Waves:
        """The waves, added in every cell, that represent a source or a varying coefficient.

        With materials, a source's waves are rescaled to the wavenumber of each cell.
        """
        return Waves(**_wave_fields(self._fields["free_waves"], self._fields["dim"]))

    @property
    def wavevectors(self) -> NDArray[Any]:
        """(waves, dim): the learned wavevectors of each cell, then those of `free_waves`."""
        learned = [part.wavevectors for part in [*self.cells, self.free_waves] if part.learned]
        return np.concatenate([np.empty((0, self._fields["dim"])), *learned])

    def __repr__(self) -> str:
        names = ("status", "estimated_error", "n_waves", "n_cells")
        return f"HelmholtzSolution({', '.join(f'{key}={self.summary[key]!r}' for key in names)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model,)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self._model.fields()

    def _evaluate(
        self, method: Callable[..., NDArray[Any]], x: ArrayLike, threads: int | None
    ) -> NDArray[Any]:
        """The last axis of x holds the coordinates; the others are kept."""
        points = as_numbers("x", x, real=True)
        if points.ndim == 0 or points.shape[-1] == 0:
            raise Error(f"x must have the shape (n, dim), not {points.shape}")
        values = method(points.reshape(-1, points.shape[-1]), threads or 0)
        return take_real_if(self._model.is_real, values).reshape(
            *points.shape[:-1], values.shape[1]
        )


def solve_helmholtz(
    domain: Domain,
    wavenumber: NumberOrFunction,
    boundary: Boundary = None,
    source: NumberOrFunction | None = None,
    tol: float = 1e-8,
    *,
    materials: Material | Sequence[Material] = (),
    incident: Incident | Sequence[Incident] = (),
    samples: Sequence[ArrayLike] | None = None,
    fewest_waves: bool = False,
    max_waves: int | None = None,
    max_cells: int | None = None,
    threads: int | None = None,
    verbose: bool = False,
) -> HelmholtzSolution:
    """Solve Δu + k²u = source. Time goes as exp(−iωt).

    Functions take points of the shape (n, dim) and return (n,), real or complex.

    Parameters
    ----------
    domain
        A `Box`, `Disk` or `Polygon`, with any holes; an `Exterior`; or `BoundaryPoints`.
    wavenumber
        k: a number, or a smooth function of the points.
    boundary
        One `Dirichlet`, `Neumann` or `Impedance` condition, or a dict of them by side: "xmin", a
        polygon's side number, "hole0", "hole0.xmin", "outline" or "default".
    source
        A number or a function.
    tol
        The bound on the estimated relative L2 error. If it is not reached, `summary.status` says
        why, and a `ToleranceWarning` is issued.
    materials
        Parts of the domain with their own wavenumber. Where they overlap, the later one applies.
    incident
        For an `Exterior`: `PlaneWave`s and `PointSource`s. The conditions hold for the total field.
    samples
        (x, values) or (x, values, weights): measurements of u to fit along with the equation.
    fewest_waves
        Search exhaustively for fewer waves, even if the field does not appear sparse.
    max_waves, max_cells
        Limits on the size of the solution.
    threads
        Number of threads of the library. The user's functions run on the calling thread.
    verbose
        Write each step of the solve to `sys.stderr`, with the value tested and its threshold.
    """
    # A complex k is an absorbing medium, which is solved like a varying one.
    is_varying = callable(wavenumber) or (isinstance(wavenumber, complex) and wavenumber.imag != 0)
    constant = wavenumber.real if isinstance(wavenumber, complex) else wavenumber
    problem = {
        "wavenumber": 0.0 if is_varying else as_real("wavenumber", constant),
        "varying_wavenumber": pack_function("wavenumber", wavenumber) if is_varying else None,
        "materials": [pack_material(material) for material in as_list(materials)],
        "incident": [pack_incident(wave) for wave in as_list(incident)],
        "equation": None,
    }
    options = _make_options(tol, fewest_waves, max_waves, max_cells, threads, verbose)
    return _solve(problem, domain, boundary, source, samples, options)


def solve_pde(
    domain: Domain,
    boundary: Boundary = None,
    source: NumberOrFunction | None = None,
    tol: float = 1e-8,
    *,
    second: Any = None,
    first: Any = None,
    zeroth: NumberOrFunction | None = None,
    wavenumber: float = 0.0,
    samples: Sequence[ArrayLike] | None = None,
    fewest_waves: bool = False,
    max_waves: int | None = None,
    threads: int | None = None,
    verbose: bool = False,
) -> HelmholtzSolution:
    """Solve Σ second[a][b] ∂ₐ∂ᵦu + Σ first[a] ∂ₐu + zeroth·u = source.

    Each coefficient is a number or a function of the points. The other arguments are those of
    `solve_helmholtz`.

    Parameters
    ----------
    second
        (dim, dim) coefficients, or one that multiplies the Laplacian. None: the Laplacian.
    first
        One coefficient for each axis.
    zeroth
        The coefficient of u.
    wavenumber
        Only the k of `Impedance` conditions.
    """
    problem: dict[str, Any] = {
        "wavenumber": as_real("wavenumber", wavenumber),
        "varying_wavenumber": None,
        "materials": [],
        "incident": [],
        "equation": pack_equation(get_dimension(domain), second, first, zeroth),
    }
    options = _make_options(tol, fewest_waves, max_waves, None, threads, verbose)
    return _solve(problem, domain, boundary, source, samples, options)


def _make_options(
    tol: float,
    fewest_waves: bool,
    max_waves: int | None,
    max_cells: int | None,
    threads: int | None,
    verbose: bool,
) -> dict[str, Any]:
    return {
        "tol": tol,
        "fewest_waves": bool(fewest_waves),
        "max_waves": max_waves,
        "max_cells": max_cells,
        "threads": threads,
        "verbose": bool(verbose),
    }


def _solve(
    problem: dict[str, Any],
    domain: Domain,
    boundary: Boundary,
    source: NumberOrFunction | None,
    samples: Sequence[ArrayLike] | None,
    options: dict[str, Any],
) -> HelmholtzSolution:
    problem["domain"] = pack_domain(domain)
    problem["boundary"] = pack_boundary(boundary)
    problem["source"] = pack_function("source", source)
    problem["samples"] = pack_samples(samples)
    model = _core.solve_helmholtz(problem, options)
    if not model.converged:
        warnings.warn(model.describe_status(), ToleranceWarning, stacklevel=3)
    return HelmholtzSolution(model)
