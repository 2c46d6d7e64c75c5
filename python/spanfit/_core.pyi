from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

__version__: str

class Error(ValueError): ...

class PlaneWaveModel:
    def fields(self) -> dict[str, Any]: ...
    def labels(self) -> dict[str, Any]: ...
    def directions(self) -> NDArray[np.complex128]: ...
    def predict_parts(self, x: NDArray[np.float64], threads: int, /) -> NDArray[np.float64]: ...
    def save(self, path: str | PathLike[str], /) -> None: ...

def fit_plane_waves(
    x: NDArray[np.float64],
    y: NDArray[Any],
    weight: NDArray[np.float64] | None,
    options: dict[str, Any],
    labels: dict[str, Any],
) -> PlaneWaveModel: ...
def load_plane_waves(path: str | PathLike[str], /) -> PlaneWaveModel: ...
def ridge_solve(
    basis: NDArray[Any], y: NDArray[Any], weight: NDArray[np.float64] | None, ridge: float
) -> NDArray[np.complex128]: ...
def gram_spectrum(basis: NDArray[Any], weight: NDArray[np.float64] | None) -> list[float]: ...
def fit_separable_real(
    basis: Callable[[int, list[float], NDArray[Any]], None],
    jacobian: Callable[[int, list[float], NDArray[Any]], None] | None,
    n_basis: int,
    has_offset: bool,
    nonzero: list[tuple[int, int]],
    theta0: list[float],
    data: list[tuple[NDArray[Any], NDArray[np.float64] | None]],
    options: dict[str, Any],
) -> dict[str, Any]: ...

fit_separable_complex = fit_separable_real
