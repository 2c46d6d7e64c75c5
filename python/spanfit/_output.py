"""The grids and JSON that the command writes."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._core import Error
from ._encoder import FunctionEncoder
from ._estimator import NotFittedError
from ._helmholtz import HelmholtzSolution
from ._plane_waves import PlaneWaves


def write_grid(
    path: str | PathLike[str],
    solution: HelmholtzSolution,
    *,
    size: int | Sequence[int] | None = None,
    low: ArrayLike | None = None,
    high: ArrayLike | None = None,
    scattered: bool = False,
    threads: int | None = None,
) -> None:
    """Write the field on a regular grid to a .npy or .vtk file, as `spanfit solve --grid` does.

    Parameters
    ----------
    size
        Points along each axis, including both ends. None: 201 in 2D, and 51 in 3D.
    low, high
        The corners of the grid. None: the solution's bounding box.
    scattered
        Subtract the incident waves.
    threads
        None: every core, or OMP_NUM_THREADS if that is set.
    """
    if not isinstance(solution, HelmholtzSolution):
        raise Error(f"solution must be a HelmholtzSolution, not {type(solution).__name__}")
    vectors = {"size": size, "low": low, "high": high}
    options = {
        name: None if vector is None else np.atleast_1d(vector).tolist()
        for name, vector in vectors.items()
    }
    _core.write_grid(
        path, solution._model, options | {"scattered": bool(scattered), "threads": threads}
    )


def format_json(
    model: PlaneWaves | FunctionEncoder | HelmholtzSolution, notes: Sequence[str] = ()
) -> str:
    """Return what `fit`, `learn` or `solve` prints with --json.

    `notes` become the `input_notes` of a fit or an encoder.
    """
    if not isinstance(model, PlaneWaves | FunctionEncoder | HelmholtzSolution):
        raise Error(
            "model must be a PlaneWaves, FunctionEncoder or HelmholtzSolution, "
            f"not {type(model).__name__}"
        )
    if not hasattr(model, "_model"):
        raise NotFittedError(f"this {type(model).__name__} has not been fitted; call fit first")
    notes = [notes] if isinstance(notes, str) else list(notes)
    if not all(isinstance(note, str) for note in notes):
        raise Error(f"notes must be strings, got {notes!r}")
    return _core.format_json(model._model, notes)
